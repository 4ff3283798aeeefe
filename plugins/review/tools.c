#include "tools.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#include "common/tree.h"
#include "helpers/links.h"

enum { OUTPUT_MAX = 1 << 30, SECONDS_MAX = 120, SCRATCH_SECONDS = 24 * 60 * 60, NOT_RUN = 127 };

void tools_distrust(struct tools *tools, const char *folder)
{
    if (list_has(strings_list(&tools->reviewed), folder))
        return;
    strings_add(tools->arena, &tools->reviewed, folder);
    tools->path = NULL;
    tools->found = (struct map){0};
}

static bool leads_through_review(const struct tools *tools, const char *path)
{
    auto_arena struct arena scratch = {0};
    struct strings steps = {0};
    const char *real = link_chain(&scratch, "/", path, &steps);
    if (!real)
        return true;
    strings_add(&scratch, &steps, real);
    for (size_t i = 0; i < steps.count; i++)
        for (size_t j = 0; j < tools->reviewed.count; j++)
            if (path_within(steps.items[i], tools->reviewed.items[j]))
                return true;
    return false;
}

static const char *safe_path(struct tools *tools)
{
    if (tools->path)
        return tools->path;
    struct strings all = text_split(tools->arena, getenv("PATH"), ":"), safe = {0};
    for (size_t i = 0; i < all.count; i++)
        if (*all.items[i] == '/' && !leads_through_review(tools, all.items[i]) &&
            !path_within(path_real(tools->arena, all.items[i]), hutch_fact(tools->h, "project")))
            strings_add(tools->arena, &safe, all.items[i]);
    /* An empty PATH means the working directory. */
    return tools->path = safe.count ? text_join(tools->arena, safe.items, ":") : "/";
}

static const char *search(struct tools *tools, const char *name)
{
    auto_arena struct arena scratch = {0};
    struct strings folders = text_split(&scratch, safe_path(tools), ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = path_join(&scratch, folders.items[i], name);
        const char *found = hutch_which(tools->h, path);
        if (found && !leads_through_review(tools, path))
            return found;
    }
    return "";
}

const char *tools_find(struct tools *tools, const char *name)
{
    if (!map_get(&tools->found, name)) {
        map_add(tools->arena, &tools->found, name, search(tools, name));
        map_sort(&tools->found);
    }
    const char *path = map_text(&tools->found, name);
    return *path ? path : NULL;
}

static char *const *environment(struct tools *tools, const char *const *added)
{
    struct strings variables = {0};
    strings_add(tools->arena, &variables, arena_printf(tools->arena, "PATH=%s", safe_path(tools)));
    for (; added && *added; added++)
        strings_add(tools->arena, &variables, *added);
    size_t own = variables.count;
    for (char **variable = environ; *variable; variable++) {
        bool dropped = text_after(*variable, "GIT_") || text_after(*variable, "PWD=");
        for (size_t i = 0; i < own; i++)
            dropped |= strncmp(variables.items[i], *variable, strcspn(*variable, "=") + 1) == 0;
        if (!dropped)
            strings_add(tools->arena, &variables, *variable);
    }
    return (char *const *)variables.items;
}

__attribute__((noreturn)) static void become(struct tools *tools, const struct program *program,
                                             const char *path, const int streams[static 3])
{
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    for (int i = 0; i < 3; i++)
        if (dup2(streams[i], i) < 0)
            _exit(NOT_RUN);
    if (program->keep)
        fcntl(program->keep, F_SETFD, 0);
    if (!program->slow)
        alarm(SECONDS_MAX);
    if (chdir(program->folder ? program->folder : "/") == 0)
        execve(path, (char *const *)program->argv, environment(tools, program->env));
    _exit(NOT_RUN);
}

pid_t tools_start(struct tools *tools, const struct program *program, int input)
{
    const char *path = tools_find(tools, program->argv[0]);
    pid_t child = path ? fork() : -1;
    if (child == 0)
        become(tools, program, path, (int[]){input, STDOUT_FILENO, STDERR_FILENO});
    return child;
}

static int run_to_end(struct tools *tools, const struct program *program, const char *path,
                      const int streams[static 3])
{
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        /* On SIGTERM git removes its lock files, so a SIGKILL to hutch's group must miss it. */
        if (setsid() < 0 || prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent)
            _exit(NOT_RUN);
        become(tools, program, path, streams);
    }
    int status = 0;
    if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        return -errno;
    if (WIFSIGNALED(status))
        return WTERMSIG(status) == SIGALRM ? -ETIMEDOUT : -EINTR;
    return WEXITSTATUS(status);
}

static int read_back(struct arena *arena, int fd, char **text, size_t *size)
{
    return lseek(fd, 0, SEEK_SET) < 0 ? -errno : file_read_fd(arena, fd, OUTPUT_MAX, text, size);
}

int tools_run(struct tools *tools, const struct program *program, struct output *output)
{
    struct arena *arena = tools->arena;
    const char *name = program->argv[0], *path = tools_find(tools, name);
    *output = (struct output){.text = arena_strdup(arena, "")};
    if (!path) {
        output->error = arena_printf(arena, "there is no %s on PATH outside the project", name);
        return -ENOENT;
    }
    auto_close int in = memfd_create("input", MFD_CLOEXEC);
    auto_close int out = memfd_create("output", MFD_CLOEXEC);
    auto_close int errors = memfd_create("errors", MFD_CLOEXEC);
    int status = in < 0 || out < 0 || errors < 0
                     ? -errno
                     : file_write_all(in, program->input, program->input_size);
    if (status == 0 && lseek(in, 0, SEEK_SET) == 0)
        status = run_to_end(tools, program, path, (int[]){in, out, errors});
    char *said = arena_strdup(arena, "");
    int result = status < 0 ? status : read_back(arena, out, &output->text, &output->size);
    if (result == 0)
        result = read_back(arena, errors, &said, NULL);
    said[strcspn(said, "\n")] = '\0';
    if (result < 0)
        said = strerror(-result);
    output->error = arena_printf(arena, "%s: %s", name, *said ? said : "it failed");
    return result < 0 ? result : status;
}

const char *tools_state(struct tools *tools, const char *name)
{
    return path_join(tools->arena, path_parent(tools->arena, hutch_fact(tools->h, "state")), name);
}

/* What commands left that were killed. */
static void remove_old(struct tools *tools, const char *root)
{
    struct strings names = {0};
    folder_list(tools->arena, root, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct stat status;
        const char *path = path_join(tools->arena, root, names.items[i]);
        if (lstat(path, &status) == 0 && status.st_mtime < time(NULL) - SCRATCH_SECONDS)
            tree_remove(AT_FDCWD, path);
    }
}

/* Not in /tmp, which a sandbox may have been given: git reads its configuration here. */
const char *tools_scratch(struct tools *tools)
{
    if (!tools->scratch) {
        const char *root = tools_state(tools, "review-scratch");
        char *folder = path_join(tools->arena, root, "XXXXXX");
        remove_old(tools, root);
        if (folder_make(root) < 0 || !mkdtemp(folder))
            return "/dev/null/scratch";
        tools->scratch = folder;
    }
    return arena_printf(tools->arena, "%s/%u", tools->scratch, tools->names++);
}

int tools_write(const char *path, const void *bytes, size_t size)
{
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : file_write_all(fd, bytes, size);
}

void tools_close(struct tools *tools)
{
    if (tools->scratch)
        tree_remove(AT_FDCWD, tools->scratch);
    tools->scratch = NULL;
}
