#include "tty/streams.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/work.h"
#include "helpers/cleanup.h"

static const char *const names[] = {"input", "output", "error"};

/* Returns the command's end. */
static int through_pipe(struct streams *streams, int number)
{
    struct loop *loop = &streams->loop;
    if (loop->epoll < 0 && loop_open(loop) < 0)
        return FAILED;
    int ends[2], file = fcntl(number, F_DUPFD_CLOEXEC, 0);
    if (file < 0 || pipe2(ends, O_CLOEXEC) < 0)
        return fail_with(errno, "make a pipe for standard %s", names[number]);
    bool input = number == STDIN_FILENO;
    fcntl(ends[input], F_SETFL, O_NONBLOCK);
    pump_start(&streams->files[number], loop, input ? file : ends[0], input ? ends[1] : file);
    return ends[!input];
}

static bool is_same_file(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* One of the host's network could be disconnected inside, and then connected to anywhere. */
static bool is_network_socket(int fd)
{
    int family = AF_UNIX;
    getsockopt(fd, SOL_SOCKET, SO_DOMAIN, &family, &(socklen_t){sizeof family});
    return family != AF_UNIX;
}

int streams_open(struct streams *streams, bool filtering, struct inheritance *inheritance)
{
    struct terminal *terminal = &streams->terminal;
    terminal->filtering = filtering;
    struct stat status[3];
    for (int i = 0; i < 3; i++) {
        int *stream = &inheritance->streams[i];
        *stream = i;
        if (fstat(i, &status[i]) < 0 || S_ISDIR(status[i].st_mode) || fcntl(i, F_GETFL) & O_PATH)
            return fail("standard %s is a folder or a bare path, which would lead out", names[i]);
        if (S_ISCHR(status[i].st_mode) && isatty(i)) {
            *stream = STREAM_TERMINAL;
            terminal->outer = terminal->outer < 0 ? i : terminal->outer;
            streams->shown_on = streams->shown_on == STDOUT_FILENO ? STDOUT_FILENO : i;
        } else if (S_ISREG(status[i].st_mode) || S_ISBLK(status[i].st_mode) ||
                   (S_ISSOCK(status[i].st_mode) && is_network_socket(i))) {
            /* One pipe for one file keeps the order. */
            bool shared = i == STDERR_FILENO && is_same_file(&status[1], &status[2]);
            *stream = shared ? inheritance->streams[1] : through_pipe(streams, i);
            if (*stream < 0)
                return FAILED;
        }
    }
    inheritance->has_terminal = terminal->outer >= 0;
    terminal->wanted = inheritance->streams[0] == STREAM_TERMINAL && !S_ISFIFO(status[1].st_mode) &&
                       !S_ISSOCK(status[1].st_mode);
    if (inheritance->has_terminal && (tcgetattr(terminal->outer, &terminal->usual) < 0 ||
                                      ioctl(terminal->outer, TIOCGWINSZ, &inheritance->size) < 0))
        return fail_with(errno, "read the terminal's settings");
    inheritance->modes = terminal->usual;
    return 0;
}

static void stop_copying(struct watcher *watcher, uint32_t events)
{
    (void)events;
    loop_watch(&OWNER(watcher, struct streams, stop)->loop, watcher, 0);
}

static void *copy_files(void *argument)
{
    struct streams *streams = argument;
    while (streams->stop.events)
        loop_turn(&streams->loop, -1);
    return NULL;
}

static int start_copying(struct streams *streams)
{
    streams->stop = (struct watcher){eventfd(0, EFD_CLOEXEC), stop_copying};
    int result = loop_watch(&streams->loop, &streams->stop, EPOLLIN);
    if (result == 0 && (result = thread_start(&streams->thread, copy_files, streams)) == 0)
        return 0;
    close_fd(&streams->stop.fd);
    return fail_with(-result, "copy the standard streams");
}

int streams_hand_over(struct streams *streams, struct inheritance *inheritance)
{
    int *given = inheritance->streams;
    if (given[0] > STDERR_FILENO)
        streams->unread = given[0];
    if (given[1] > STDERR_FILENO)
        close(given[1]);
    if (given[2] > STDERR_FILENO && given[2] != given[1])
        close(given[2]);
    /* The other end of a pipe must see the command close it. Only errors are hutch's too. */
    auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    for (int i = 0; i < STDERR_FILENO; i++)
        if (given[i] == i)
            dup2(null, i);
    return streams->loop.epoll < 0 ? 0 : start_copying(streams);
}

int streams_close(struct streams *streams)
{
    terminal_give_back(&streams->terminal);
    if (streams->stop.fd >= 0 && eventfd_write(streams->stop.fd, 1) == 0)
        pthread_join(streams->thread, NULL);
    /* What the command did not read is left for the next reader of the file. */
    int unread = 0;
    if (streams->unread >= 0 && ioctl(streams->unread, FIONREAD, &unread) == 0)
        lseek(STDIN_FILENO, -(off_t)((size_t)unread + streams->files[0].pending.size), SEEK_CUR);
    int result = 0;
    for (int i = STDOUT_FILENO; i <= STDERR_FILENO; i++) {
        pump_drain(&streams->files[i]);
        if (streams->files[i].error)
            result = fail_with(streams->files[i].error, "write standard %s", names[i]);
    }
    return result;
}
