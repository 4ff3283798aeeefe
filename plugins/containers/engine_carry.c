#include <poll.h>
#include <sys/socket.h>

#include "engine.h"
#include "helpers/cleanup.h"

struct flow {
    int from, to;
    size_t at, size;
    bool ended;
    char bytes[64 << 10];
};

static void advance(struct flow *flow)
{
    ssize_t size = 1;
    if (flow->at == flow->size) {
        size = recv(flow->from, flow->bytes, sizeof flow->bytes, MSG_DONTWAIT);
        flow->at = 0;
        flow->size = size > 0 ? (size_t)size : 0;
    }
    if (size > 0)
        size = send(flow->to, flow->bytes + flow->at, flow->size - flow->at,
                    MSG_DONTWAIT | MSG_NOSIGNAL);
    flow->at += size > 0 ? (size_t)size : 0;
    flow->ended = size == 0 || (size < 0 && errno != EAGAIN);
    if (flow->ended)
        shutdown(flow->to, SHUT_WR);
}

static struct pollfd wait_of(const struct flow *flow)
{
    if (flow->ended)
        return (struct pollfd){-1};
    return flow->at < flow->size ? (struct pollfd){flow->to, POLLOUT}
                                 : (struct pollfd){flow->from, POLLIN};
}

static void carry(int first, int second)
{
    struct flow flows[] = {{first, second}, {second, first}};
    while (!flows[0].ended || !flows[1].ended) {
        struct pollfd waits[] = {wait_of(&flows[0]), wait_of(&flows[1])};
        if (poll(waits, COUNT(waits), -1) < 0)
            return;
        for (size_t i = 0; i < COUNT(flows); i++)
            if (waits[i].revents)
                advance(&flows[i]);
    }
}

void carry_in_child(int first, int second)
{
    /* A child that kept a listener or the channel would keep it open for others. */
    if (first >= 0 && second >= 0 && fork() == 0) {
        if (dup2(first, 0) >= 0 && dup2(second, 1) >= 0 && close_range(2, ~0U, 0) == 0)
            carry(0, 1);
        _exit(0);
    }
    close_fd(&first);
    close_fd(&second);
}
