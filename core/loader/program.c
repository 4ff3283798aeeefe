#include "loader/program.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

enum { OUTPUT_MAX = 16 << 20, USUAL_SECONDS = 10 };

static const char *safe_search_path(struct arena *arena, const struct plan *plan)
{
    struct strings all = text_split(arena, host_search_path(), ":"), safe = {0};
    for (size_t i = 0; i < all.count; i++)
        if (all.items[i][0] == '/' && !plan_sandbox_steers(plan, all.items[i]))
            strings_add(arena, &safe, all.items[i]);
    /* An empty PATH means the working directory. */
    return safe.count ? text_join(arena, safe.items, ":") : "/";
}

const char *program_find(struct arena *arena, const struct plan *plan, const char *name)
{
    auto_arena struct arena scratch = {0};
    struct strings folders = text_split(&scratch, name[0] == '/' ? "/" : host_search_path(), ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = name[0] == '/' ? name : path_join(&scratch, folders.items[i], name);
        if (path[0] == '/' && is_executable(path) && !plan_sandbox_steers(plan, path))
            return arena_strdup(arena, path);
    }
    return NULL;
}

static bool is_changed(const char *const *changes, const char *variable)
{
    size_t length = strcspn(variable, "=");
    for (; changes && *changes; changes++)
        if (strcspn(*changes, "=") == length && memcmp(*changes, variable, length) == 0)
            return true;
    return false;
}

static const char *const *environment_for(struct arena *arena, const struct plan *plan,
                                          const char *const *changes)
{
    struct strings variables = {0};
    for (char **variable = environ; *variable; variable++)
        if (!is_changed(changes, *variable) && !is_changed(LIST("PATH", "PWD"), *variable))
            strings_add(arena, &variables, *variable);
    for (; changes && *changes; changes++)
        if (strchr(*changes, '=') && !text_after(*changes, "PATH="))
            strings_add(arena, &variables, *changes);
    strings_add(arena, &variables, arena_printf(arena, "PATH=%s", safe_search_path(arena, plan)));
    return variables.items;
}

/* Returns the id of the process. An output of -1 is discarded. */
static int start(const struct plan *plan, const struct hutch_program *program, int output,
                 int errors, bool detached)
{
    auto_arena struct arena scratch = {0};
    const char *path = program_find(&scratch, plan, program->argv[0]);
    if (!path)
        return -ENOENT;
    auto_close int input = memfd_create("input", MFD_CLOEXEC);
    const char *text = program->input ? program->input : "";
    if (input < 0 || pwrite(input, text, strlen(text), 0) < 0)
        return -errno;

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    const int streams[] = {input, output, errors};
    for (int i = 0; i < (int)COUNT(streams); i++)
        if (streams[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams[i], i);
        else
            posix_spawn_file_actions_addopen(&actions, i, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_addclosefrom_np(&actions, COUNT(streams));
    return process_spawn(path, program->argv, environment_for(&scratch, plan, program->env),
                         &actions, detached);
}

/* Reads until the process has ended and its pipes are empty; its children may keep them open. */
static int collect(struct pollfd waits[static 3], struct buffer texts[static 2], int64_t deadline)
{
    for (;;) {
        if (now() >= deadline || poll(waits, 3, (int)(deadline - now())) == 0)
            return -ETIMEDOUT;
        for (size_t i = 0; i < 2; i++) {
            char block[1 << 16];
            ssize_t count = waits[i].revents ? read(waits[i].fd, block, sizeof block) : -1;
            if (count == 0)
                waits[i].fd = -1;
            buffer_add(&texts[i], block, (size_t)MAX(count, 0));
            if (texts[i].size > OUTPUT_MAX)
                return -EFBIG;
        }
        if (waits[2].revents && !waits[0].revents && !waits[1].revents)
            return 0;
    }
}

static void close_pair(int (*pair)[2])
{
    close_fd(&(*pair)[0]);
    close_fd(&(*pair)[1]);
}

int program_run(struct loader *loader, const struct hutch_program *program, const char **output,
                const char **errors)
{
    __attribute__((cleanup(close_pair))) int out[2] = {-1, -1}, err[2] = {-1, -1};
    if (pipe2(out, O_CLOEXEC) < 0 || pipe2(err, O_CLOEXEC) < 0)
        return -errno;
    /* It keeps the terminal, where a password manager may ask for its passphrase, unless it
     * runs beside the command. */
    pthread_mutex_lock(&loader->lock);
    pid_t pid = start(loader->plan, program, out[1], err[1],
                      loader->phase == PHASE_RUN && gettid() != getpid());
    pthread_mutex_unlock(&loader->lock);
    if (pid < 0)
        return pid;
    auto_close int process = (int)syscall(SYS_pidfd_open, pid, 0);
    struct pollfd waits[] = {{out[0], POLLIN}, {err[0], POLLIN}, {process, POLLIN}};
    struct buffer texts[2] = {0};
    int64_t seconds = program->seconds ? program->seconds : USUAL_SECONDS;
    int result = process < 0 ? -errno : collect(waits, texts, now() + 1000 * seconds);
    if (result < 0)
        kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);

    const char **wanted[] = {output, errors};
    pthread_mutex_lock(&loader->lock);
    for (size_t i = 0; i < COUNT(texts); i++) {
        if (wanted[i])
            *wanted[i] = arena_copy(&loader->shared, texts[i].bytes, texts[i].size);
        buffer_free(&texts[i]);
    }
    pthread_mutex_unlock(&loader->lock);
    if (result < 0)
        return result;
    return WIFEXITED(status) ? WEXITSTATUS(status) : EXIT_SIGNAL + WTERMSIG(status);
}

struct deadline {
    struct timer timer;
    int process;
};

static void end_program(struct timer *timer)
{
    struct deadline *deadline = OWNER(timer, struct deadline, timer);
    syscall(SYS_pidfd_send_signal, deadline->process, SIGKILL, NULL, 0);
    close_fd(&deadline->process);
}

int program_spawn(struct loader *loader, const struct hutch_program *program)
{
    __attribute__((cleanup(close_pair))) int out[2] = {-1, -1};
    if (pipe2(out, O_CLOEXEC) < 0)
        return -errno;
    pid_t pid = start(loader->plan, program, program->seconds ? out[1] : -1, -1, true);
    if (pid < 0)
        return pid;
    if (program->seconds) {
        struct deadline *deadline = arena_alloc(loader->plan->arena, sizeof *deadline);
        *deadline = (struct deadline){{end_program}, (int)syscall(SYS_pidfd_open, pid, 0)};
        loop_after(loader->loop, &deadline->timer, 1000 * (int64_t)program->seconds);
    }
    return take_fd(&out[0]);
}
