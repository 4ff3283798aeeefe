#include "supervisor/cgroup.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "loader/program.h"

#define HIERARCHY "/sys/fs/cgroup"

enum { PERIOD_US = 100000, SCOPE_WAIT_MS = 5000 };

static bool write_to(struct arena *arena, const char *folder, const char *name, const char *text)
{
    auto_close int fd = open(path_join(arena, folder, name), O_WRONLY | O_CLOEXEC);
    return fd >= 0 && write(fd, text, strlen(text)) >= 0;
}

static const char *cgroup_of(struct arena *arena, pid_t pid)
{
    const char *text = text_of_file(arena, arena_printf(arena, "/proc/%d/cgroup", pid));
    struct strings lines = text_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (text_after(lines.items[i], "0::"))
            return path_clean(arena, path_join(arena, HIERARCHY, lines.items[i] + 3));
    return HIERARCHY;
}

/* Swap would only move the problem, but a kernel may have none to limit. */
static bool set_limits(struct arena *arena, const struct limit *limits, const char *cgroup)
{
    const struct limit *memory = &limits[LIMIT_MEMORY], *cpus = &limits[LIMIT_MILLICPUS];
    if (memory->by &&
        (!write_to(arena, cgroup, "memory.max", arena_printf(arena, "%" PRIu64, memory->value)) ||
         (!write_to(arena, cgroup, "memory.swap.max", "0") && errno != ENOENT)))
        return false;
    return !cpus->by || write_to(arena, cgroup, "cpu.max",
                                 arena_printf(arena, "%" PRIu64 " %d",
                                              cpus->value * PERIOD_US / 1000, PERIOD_US));
}

/* A cgroup that holds processes cannot give controllers to children, so its parent is tried too. */
static bool enter_delegated(const struct plan *plan, pid_t init, const char **made)
{
    struct arena *arena = plan->arena;
    const char *own = cgroup_of(arena, getpid());
    for (const char *const *parent = LIST(own, path_parent(arena, own)); *parent; parent++) {
        const char *cgroup = arena_printf(arena, "%s/hutch-%s", *parent, plan->places->run);
        if (!*text_of_file(arena, path_join(arena, *parent, "cgroup.subtree_control")) ||
            mkdir(cgroup, 0755) < 0)
            continue;
        if (set_limits(arena, plan->limits, cgroup) &&
            write_to(arena, cgroup, "cgroup.procs", arena_printf(arena, "%d", init))) {
            *made = cgroup;
            return true;
        }
        rmdir(cgroup);
    }
    return false;
}

/* Told the limits, the manager enables their controllers and keeps them on a reload. */
static bool enter_scope(struct loader *loader, pid_t init)
{
    const struct plan *plan = loader->plan;
    struct arena *arena = plan->arena;
    const struct limit *memory = &plan->limits[LIMIT_MEMORY];
    const struct limit *cpus = &plan->limits[LIMIT_MILLICPUS];
    const char *scope = arena_printf(arena, "hutch-%s.scope", plan->places->run);
    const char *call = arena_printf(
        arena,
        "busctl --user call org.freedesktop.systemd1 /org/freedesktop/systemd1 "
        "org.freedesktop.systemd1.Manager StartTransientUnit ssa(sv)a(sa(sv)) %s fail 5 PIDs au 1 "
        "%d CollectMode s inactive-or-failed OOMPolicy s continue MemoryMax t %" PRIu64
        " CPUQuotaPerSecUSec t %" PRIu64 " 0",
        scope, init, memory->by ? memory->value : UINT64_MAX,
        cpus->by ? cpus->value * 1000 : UINT64_MAX);
    struct hutch_program program = {text_split(arena, call, " ").items};
    if (program_run(loader, &program, NULL, NULL) != 0)
        return false;
    for (int64_t deadline = now() + SCOPE_WAIT_MS; now() < deadline; usleep(1000)) {
        auto_arena struct arena scratch = {0};
        const char *cgroup = cgroup_of(&scratch, init);
        if (text_equal(path_name(cgroup), scope))
            return set_limits(arena, plan->limits, cgroup);
    }
    return false;
}

int cgroup_enter(struct loader *loader, pid_t init, const char **made)
{
    const struct limit *limits = loader->plan->limits;
    if ((!limits[LIMIT_MEMORY].by && !limits[LIMIT_MILLICPUS].by) || loader->plan->wrapper_limits ||
        enter_scope(loader, init) || enter_delegated(loader->plan, init, made))
        return 0;
    return fail("--memory and --cpus need cgroup v2, with their controllers delegated to you (by a "
                "systemd user session, for one); --rlimit as=SIZE limits each process instead");
}
