/* Shows a program that is installed where the sandbox cannot see, with what it needs to start. */
#include <elf.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "plan/stages.h"

enum { SHEBANG_MAX = 256, INTERPRETERS_MAX = 4 };

const char *host_search_path(void)
{
    const char *path = getenv("PATH");
    return path && *path ? path : "/usr/local/bin:/usr/bin:/bin";
}

bool is_executable(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

static const char *find(struct plan *plan, const char *name)
{
    struct strings folders =
        text_split(plan->arena, strchr(name, '/') ? "." : host_search_path(), ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = name[0] == '/' ? name : path_join(plan->arena, folders.items[i], name);
        path = path[0] == '/' ? path : path_join(plan->arena, plan->places->project, path);
        if (is_executable(path))
            return path;
    }
    return NULL;
}

static const char *first_line(struct plan *plan, const char *program)
{
    char line[SHEBANG_MAX + 1] = "";
    auto_close int fd = open(program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0 || read(fd, line, SHEBANG_MAX) < 0)
        return "";
    return arena_copy(plan->arena, line, strcspn(line, "\r\n"));
}

static const char *interpreter(struct plan *plan, const char *line)
{
    struct strings words = text_split(plan->arena, text_after(line, "#!"), " \t");
    const char *const *word = strings_list(&words);
    if (*word && text_equal(path_name(*word), "env"))
        for (word++; *word && (**word == '-' || strchr(*word, '='));)
            word++;
    return *word ? find(plan, *word) : NULL;
}

/* A package's files, or the libraries of the prefix that a program has to itself. */
static int show_companions(struct plan *plan, struct requester requester, const char *file)
{
    struct arena *arena = plan->arena;
    const char *home = plan->places->home, *packages = strstr(file, "/node_modules/");
    struct strings wanted = {0};
    const char *folder = path_parent(arena, file), *prefix = path_parent(arena, folder);
    if (packages) {
        size_t length = (size_t)(packages - file) + strlen("/node_modules");
        strings_add(arena, &wanted, arena_copy(arena, file, length));
    } else if (text_equal(path_name(folder), "bin") && !path_within(home, prefix) &&
               !text_equal(prefix, path_join(arena, home, ".local"))) {
        strings_add(arena, &wanted, path_join(arena, prefix, "lib"));
        strings_add(arena, &wanted, path_join(arena, prefix, "pyvenv.cfg"));
    }
    for (size_t i = 0; i < wanted.count; i++)
        if (plan_show(plan, requester, wanted.items[i], HUTCH_OPTIONAL) == FAILED)
            return FAILED;
    return 0;
}

static int show_program(struct plan *plan, struct requester requester, const char *program,
                        uint32_t flags)
{
    struct strings steps = {0};
    const char *real = host_resolve(plan->arena, program, &steps);
    strings_add(plan->arena, &steps, real);
    for (size_t i = 0; i < steps.count; i++)
        if (plan_access(plan, steps.items[i]) == HUTCH_HIDDEN && !path_is_folder(steps.items[i]) &&
            show_companions(plan, requester, steps.items[i]) < 0)
            return FAILED;
    return plan_show(plan, requester, program, flags);
}

int plan_expose(struct plan *plan, struct requester requester, const char *program, uint32_t flags)
{
    if (!is_executable(program))
        return flags & HUTCH_OPTIONAL ? -ENOENT
                                      : fail("%s: %s is no program", requester.name, program);
    bool steered = false;
    for (int depth = 0; program && depth <= INTERPRETERS_MAX; depth++) {
        /* The project may name a compiled interpreter. Any other file could hold a secret. */
        const char *line = first_line(plan, program);
        if (!text_after(line, ELFMAG) && (steered |= plan_sandbox_steers(plan, program)) &&
            plan_access(plan, host_resolve(plan->arena, program, NULL)) == HUTCH_HIDDEN)
            return 0;
        int result = show_program(plan, requester, program, flags);
        if (result < 0)
            return result;
        program = interpreter(plan, line);
    }
    return 0;
}

int plan_command(struct plan *plan)
{
    const char *program = find(plan, plan->command[0]);
    if (!program)
        return 0;
    plan->program = host_resolve(plan->arena, program, NULL);
    return plan_expose(plan, CORE, program, 0);
}
