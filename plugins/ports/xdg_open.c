/* The xdg-open of the sandbox. Its exit codes are those of the original. */
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "helpers/cleanup.h"
#include "protocol.h"

enum { EXIT_USAGE = 1, EXIT_NO_TOOL = 3, EXIT_FAILED = 4 };

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: xdg-open URL\n", stderr);
        return EXIT_USAGE;
    }
    const struct sockaddr_un address = {.sun_family = AF_UNIX, .sun_path = OPENER_SOCKET};
    auto_close int server = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0 || connect(server, (const struct sockaddr *)&address, sizeof address) < 0 ||
        send(server, argv[1], strnlen(argv[1], OPENER_URL_MAX + 1), MSG_NOSIGNAL) < 0 ||
        shutdown(server, SHUT_WR) < 0) {
        perror("hutch: xdg-open: reach " OPENER_SOCKET);
        return EXIT_NO_TOOL;
    }
    char answer[512] = {0};
    ssize_t size = recv(server, answer, sizeof answer - 1, MSG_WAITALL);
    if (strcmp(answer, OPENER_OPENED) == 0)
        return 0;
    fprintf(stderr, "hutch: not opened: %s\n", size > 0 ? answer : "too many requests; try again");
    return EXIT_FAILED;
}
