#include "net/dial.h"

#include "helpers/cleanup.h"
#include "net/relay.h"

/* A dead address costs only the stagger (RFC 8305). */
enum { STAGGER_MS = 250, PATIENCE_MS = 30000 };

static void end(struct dial *dial, int result)
{
    for (size_t i = 0; i < dial->started; i++)
        loop_close(dial->loop, &dial->attempts[i].watcher);
    loop_cancel(dial->loop, &dial->timer);
    dial->done(dial, result);
}

static void try_next(struct dial *dial);

static void settled(struct watcher *watcher, uint32_t events)
{
    struct dial *dial = OWNER(watcher, struct attempt, watcher)->dial;
    /* Asking for the error would clear it, and a server may speak and reset at once. */
    if (!(events & EPOLLERR) || recv(watcher->fd, &(char){0}, 1, MSG_PEEK) > 0) {
        loop_watch(dial->loop, watcher, 0);
        end(dial, take_fd(&watcher->fd));
        return;
    }
    dial->error = errno;
    dial->pending--;
    loop_close(dial->loop, watcher);
    try_next(dial);
}

static bool attempt(struct dial *dial)
{
    struct endpoint to = endpoint_of(&dial->addresses.all[dial->started], dial->port);
    struct attempt *next = &dial->attempts[dial->started++];
    int fd = rationed(dial->make_socket(dial->context, to.any.sa_family));
    *next = (struct attempt){{fd, settled}, dial};
    if (next->watcher.fd >= 0 &&
        (connect(next->watcher.fd, &to.any, to.size) == 0 || errno == EINPROGRESS) &&
        loop_watch(dial->loop, &next->watcher, EPOLLOUT) == 0)
        return true;
    dial->error = errno;
    close_fd(&next->watcher.fd);
    return false;
}

static void try_next(struct dial *dial)
{
    while (dial->started < dial->addresses.count) {
        if (!attempt(dial))
            continue;
        dial->pending++;
        break;
    }
    if (dial->pending)
        loop_after(dial->loop, &dial->timer,
                   dial->started < dial->addresses.count ? STAGGER_MS : PATIENCE_MS);
    else
        end(dial, dial->error ? -dial->error : -EHOSTUNREACH);
}

static void waited(struct timer *timer)
{
    struct dial *dial = OWNER(timer, struct dial, timer);
    if (dial->started < dial->addresses.count)
        try_next(dial);
    else
        end(dial, -ETIMEDOUT);
}

void dial_start(struct dial *dial)
{
    dial->timer.expired = waited;
    try_next(dial);
}
