/* xclip, xsel, wl-copy and wl-paste, as the sandbox has them. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "protocol.h"

struct wish {
    bool reading, listing;
    const char *type;
    struct strings operands;
};

static struct wish read_options(struct arena *arena, const char *name, char **word)
{
    struct wish wish = {text_equal(name, "wl-paste"), .type = "text/plain"};
    for (; *word; word++) {
        if (list_has(LIST("-t", "-target", "--type"), *word) && word[1])
            wish.type = *++word;
        else if (text_after(*word, "--type="))
            wish.type = text_after(*word, "--type=");
        else if (text_equal(name, "xclip") && text_after(*word, "-se") && word[1])
            word++;
        else if (**word != '-')
            strings_add(arena, &wish.operands, *word);
        else if (list_has(LIST("-l", "--list-types"), *word))
            wish.listing = true;
        else if (!text_equal(name, "wl-copy"))
            wish.reading |= list_has(LIST("-o", "-out", "--output", "-bo", "-ob"), *word);
    }
    wish.listing |= text_equal(wish.type, "TARGETS");
    return wish;
}

static int write_request(struct arena *arena, const char *name, const struct wish *wish,
                         struct buffer *out)
{
    if (wish->reading) {
        buffer_printf(out, "%s%s\n", wish->listing ? REQUEST_TYPES : REQUEST_READ,
                      wish->listing ? "" : wish->type);
        return 0;
    }
    char *text = NULL;
    size_t size = 0;
    int result = 0;
    if (!wish->operands.count)
        result = file_read_fd(arena, STDIN_FILENO, COPY_MAX, &text, &size);
    else if (text_equal(name, "xclip"))
        result = file_read(arena, wish->operands.items[0], 0, COPY_MAX, &text, &size);
    else
        size = strlen(text = text_join(arena, wish->operands.items, " "));
    buffer_add_text(out, REQUEST_COPY "\n");
    buffer_add(out, text, size);
    return result;
}

static int exchange(struct arena *arena, const struct buffer *request, char **reply, size_t *size)
{
    const struct sockaddr_un address = {AF_UNIX, CLIPBOARD_SOCKET};
    auto_close int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0 || connect(server, (const struct sockaddr *)&address, sizeof address) < 0 ||
        send(server, request->bytes, request->size, MSG_NOSIGNAL) < 0 ||
        shutdown(server, SHUT_WR) < 0)
        return -errno;
    int result = file_read_fd(arena, server, IMAGE_MAX + 1, reply, size);
    return result == 0 && *size == 0 ? -EAGAIN : result;
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return 1;
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer request = {0};
    const char *name = path_name(argv[0]);
    struct wish wish = read_options(&arena, name, argv + 1);
    char *reply = "";
    size_t size = 0;
    int result = write_request(&arena, name, &wish, &request);
    if (result == 0)
        result = exchange(&arena, &request, &reply, &size);
    if (result == 0 && *reply == REPLY_DONE)
        return file_write_all(STDOUT_FILENO, reply + 1, size - 1) < 0;
    fprintf(stderr, "hutch: %s: %s\n", name, result < 0 ? strerror(-result) : reply + 1);
    return 1;
}
