/* Plays the input as a client's stream. Whatever it is, the agent must get whole requests to list,
 * sign or bind, and nothing else. */
#include <string.h>
#include <sys/socket.h>

#include "fuzz.h"
#include "helpers/cleanup.h"
#include "helpers/cursor.h"
#include "service.h"

/* The sockets do not block, so one thread plays every part: where the relay would wait, it ends. */
enum { INPUT_MAX = 16 * 1024, REPLIES = 64 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void check_passed(struct cursor stream)
{
    static const char binding[] = "\x1b\0\0\0\x18session-bind@openssh.com";
    struct cursor request;
    while (cursor_block(&stream, 4, &request)) {
        require(request.left > 0);
        require(
            request.at[0] == 11 || request.at[0] == 13 ||
            (request.left >= sizeof binding && !memcmp(request.at, binding, sizeof binding - 1)));
    }
    require(stream.left == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int client[2], agent[2];
    if (size > INPUT_MAX)
        return 0;
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, client) == 0);
    require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, agent) == 0);
    uint8_t replies[REPLIES][5];
    for (size_t i = 0; i < REPLIES; i++)
        memcpy(replies[i], (uint8_t[]){0, 0, 0, 1, 6}, sizeof replies[i]);
    require(write(agent[1], replies, sizeof replies) == sizeof replies);
    require(write(client[1], data, size) == (ssize_t)size);

    agent_relay(client[0], agent[0]);

    uint8_t passed[INPUT_MAX];
    ssize_t length = read(agent[1], passed, sizeof passed);
    check_passed((struct cursor){passed, length < 0 ? 0 : length});
    for (size_t i = 0; i < 2; i++) {
        close_fd(&client[i]);
        close_fd(&agent[i]);
    }
    return 0;
}
