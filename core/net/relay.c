#include "net/relay.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "helpers/cleanup.h"

enum { PIPE_SIZE = 256 * 1024, TURNS_MAX = 16 };
/* A stream of this many bytes, with none coming back, is a download or an upload. */
enum { BULK = 4 << 20, GATHER_SIZE = 1 << 20, GATHER_MS = 4 };
/* Enough for covers and the plugins beside the sockets of all name lookups. */
enum { RESERVED_FILES = 2048 };

#define EDGES (EPOLLIN | EPOLLOUT | EPOLLET)

void socket_reset(int *socket)
{
    setsockopt(*socket, SOL_SOCKET, SO_LINGER, &(struct linger){1, 0}, sizeof(struct linger));
    close_fd(socket);
}

int rationed(int fd)
{
    struct rlimit files;
    if (fd < 0 || getrlimit(RLIMIT_NOFILE, &files) < 0 ||
        (rlim_t)fd < files.rlim_cur - MIN(files.rlim_cur / 4, RESERVED_FILES))
        return fd;
    socket_reset(&fd);
    errno = EMFILE;
    return -EMFILE;
}

static bool take_pipe(struct relay *relay, struct flow *flow)
{
    int ends[2];
    flow->pipe = *relay->spare;
    *relay->spare = NO_PIPE;
    if (flow->pipe.read >= 0)
        return true;
    if (pipe2(ends, O_CLOEXEC | O_NONBLOCK) < 0)
        return false;
    if (rationed(ends[1]) < 0) {
        close_fd(&ends[0]);
        return false;
    }
    flow->pipe = (struct relay_pipe){ends[0], ends[1]};
    fcntl(flow->pipe.write, F_SETPIPE_SZ, PIPE_SIZE);
    return true;
}

static void return_pipe(struct relay *relay, struct flow *flow)
{
    if (relay->spare->read < 0 && !flow->held) {
        *relay->spare = flow->pipe;
        flow->pipe = NO_PIPE;
    }
    close_fd(&flow->pipe.read);
    close_fd(&flow->pipe.write);
    flow->held = 0;
}

/* With no descriptor left for a pipe, copying still keeps the connection going. */
static ssize_t copy_some(int from, int to)
{
    char bytes[16384];
    ssize_t count = recv(from, bytes, sizeof bytes, MSG_PEEK);
    if (count > 0)
        count = send(to, bytes, (size_t)count, MSG_NOSIGNAL);
    return count > 0 ? recv(from, bytes, (size_t)count, 0) : count;
}

/* Returns the bytes moved, 0 at the end, or -1 with errno. */
static ssize_t move_some(struct relay *relay, struct flow *flow, int from, int to)
{
    if (flow->pipe.read < 0 && !take_pipe(relay, flow))
        return copy_some(from, to);
    if (!flow->held) {
        ssize_t count = splice(from, NULL, flow->pipe.write, NULL, PIPE_SIZE, SPLICE_F_NONBLOCK);
        if (count <= 0)
            return count;
        flow->held = (size_t)count;
    }
    ssize_t count = splice(flow->pipe.read, NULL, to, NULL, flow->held, SPLICE_F_NONBLOCK);
    flow->held -= count > 0 ? (size_t)count : 0;
    return count;
}

static void wake_at(const struct relay_end *end, int bytes)
{
    setsockopt(end->watcher.fd, SOL_SOCKET, SO_RCVLOWAT, &bytes, sizeof bytes);
}

static void stop_gathering(struct timer *timer)
{
    wake_at(OWNER(timer, struct relay_end, gathering), 1);
}

/* To wake for each packet would take the core from the programs at both ends. */
static void gather(struct relay_end *from)
{
    if (!from->gathering.deadline)
        wake_at(from, GATHER_SIZE);
    loop_after(from->relay->loop, &from->gathering, GATHER_MS);
    from->outgoing.unanswered = BULK - GATHER_SIZE;
}

static void pump(struct relay *relay, struct relay_end *from, struct relay_end *to)
{
    struct flow *flow = &from->outgoing;
    uint64_t before = flow->total;
    ssize_t count = 1;
    for (int turn = 0; !flow->ended && count > 0; turn++) {
        if (turn == TURNS_MAX) {
            /* Let others run, and ask for an edge to come back on. */
            loop_watch(relay->loop, &from->watcher, EDGES);
            break;
        }
        count = move_some(relay, flow, from->watcher.fd, to->watcher.fd);
        flow->total += count > 0 ? (uint64_t)count : 0;
        flow->ended = count == 0 || (count < 0 && errno != EAGAIN);
        relay->broken |= flow->ended && count < 0;
        if (count == 0 && !relay->broken)
            shutdown(to->watcher.fd, SHUT_WR);
    }
    if (flow->pipe.read >= 0 && (!flow->held || flow->ended))
        return_pipe(relay, flow);
    if (flow->total > before)
        to->outgoing.unanswered = 0;
    if ((flow->unanswered += flow->total - before) >= BULK)
        gather(from);
}

static void finish(struct relay *relay)
{
    for (struct relay_end *end = relay->ends; end < relay->ends + 2; end++) {
        loop_watch(relay->loop, &end->watcher, 0);
        loop_cancel(relay->loop, &end->gathering);
        return_pipe(relay, &end->outgoing);
        if (relay->broken)
            socket_reset(&end->watcher.fd);
        close_fd(&end->watcher.fd);
    }
    relay->done(relay);
}

static void ready(struct watcher *watcher, uint32_t events)
{
    struct relay_end *end = OWNER(watcher, struct relay_end, watcher);
    struct relay *relay = end->relay;
    struct relay_end *other = &relay->ends[end == relay->ends];
    if (events & ~EPOLLOUT)
        pump(relay, end, other);
    /* Nothing more can go to a socket that was reset, but what it sent before still counts. */
    if (events & EPOLLERR)
        relay->broken = other->outgoing.ended = true;
    pump(relay, other, end);
    if (relay->broken)
        pump(relay, end, other);

    const struct flow *a = &end->outgoing, *b = &other->outgoing;
    bool waiting = (a->held && !a->ended) || (b->held && !b->ended);
    if ((a->ended && b->ended) || (relay->broken && !waiting))
        finish(relay);
}

void relay_start(struct relay *relay, int first, int second)
{
    const int sockets[] = {first, second};
    for (size_t i = 0; i < COUNT(sockets); i++) {
        relay->ends[i] =
            (struct relay_end){{sockets[i], ready}, relay, {NO_PIPE}, {stop_gathering}};
        setsockopt(sockets[i], IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        relay->broken |= loop_watch(relay->loop, &relay->ends[i].watcher, EDGES) < 0;
    }
    if (relay->broken)
        finish(relay);
}
