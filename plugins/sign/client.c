/* Git's signing program inside. It is shown under the name of the program that it replaces, and
 * runs that one for anything but signing. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "protocol.h"

static int complain(const char *why)
{
    fprintf(stderr, "hutch: not signed: %s\n", why);
    return EXIT_FAILURE;
}

static int ask_host(struct arena *arena, int input, char **answer)
{
    char *object = NULL;
    size_t size = 0;
    int result = input < 0 ? -errno : file_read_fd(arena, input, SIGN_OBJECT_MAX, &object, &size);
    if (result < 0)
        return result;
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = SIGN_SOCKET};
    auto_close int host = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (host < 0 || connect(host, (const struct sockaddr *)&address, sizeof address) < 0 ||
        send(host, object, size, MSG_NOSIGNAL) < 0 || shutdown(host, SHUT_WR) < 0)
        return -errno;
    return file_read_fd(arena, host, SIGN_ANSWER_MAX, answer, NULL);
}

/* ssh-keygen signs FILE into FILE.sig. gpg is a filter, and git wants its status line. */
static int sign(const char *file)
{
    auto_arena struct arena arena = {0};
    auto_close int input = file ? open(file, O_RDONLY | O_CLOEXEC) : dup(STDIN_FILENO);
    char *answer = "";
    int result = ask_host(&arena, input, &answer);
    if (result < 0)
        return complain(result == -EFBIG ? "the object is over 1 MiB" : strerror(-result));
    if (*answer != SIGN_DONE)
        return complain(*answer ? answer + 1 : "too many requests at once; try again");
    const char *signature = answer + 1;
    if (file) {
        result =
            file_replace(arena_printf(&arena, "%s.sig", file), signature, strlen(signature), 0600);
    } else {
        result = file_write_all(STDOUT_FILENO, signature, strlen(signature));
        fputs("[GNUPG:] BEGIN_SIGNING\n[GNUPG:] SIG_CREATED D\n", stderr);
    }
    return result < 0 ? complain(strerror(-result)) : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    if (argc > 3 && text_equal(argv[1], "-Y") && text_equal(argv[2], "sign"))
        return sign(argv[argc - 1]);
    if (list_has((const char *const *)argv, "-bsau"))
        return sign(NULL);
    argv[0] = (char *)path_name(argv[0]);
    execvp(argv[0], argv);
    perror(argv[0]);
    return EXIT_FAILURE;
}
