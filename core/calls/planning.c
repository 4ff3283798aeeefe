/* The calls that add to the plan. */
#include <errno.h>
#include <string.h>

#include "calls/calls.h"
#include "helpers/path.h"
#include "jail/cover.h"
#include "jail/live.h"
#include "loader/grants.h"
#include "plan/judge.h"
#include "supervisor/supervisor.h"

/* Takes a result of the plan, and makes a reported failure before the start stop the launch. */
static int32_t binding(hutch *h, int result)
{
    if (result == FAILED && loader_of(h)->phase != PHASE_RUN)
        loader_of(h)->failed = true;
    return result;
}

static struct requester requester_of(hutch *h)
{
    return (struct requester){plugin_of(h)->name, RANK_PLUGIN, plugin_of(h), plugin_of(h)->cause};
}

static bool is_absolute(const char *path)
{
    return path && path[0] == '/';
}

/* A flag that this host does not know may be a restriction. */
static bool only(uint32_t flags, uint32_t known)
{
    return !(flags & ~known);
}

static const char *copy(hutch *h, const char *text)
{
    return arena_strdup(plan_of(h)->arena, text);
}

static int32_t host_imply(hutch *h, const char *option, const char *value, uint32_t flags)
{
    if (!call_is_admitted(h, "imply", PHASE_PLAN, option && value && only(flags, HUTCH_OPTIONAL)))
        return -EINVAL;
    return binding(h, grants_imply(plugin_of(h), option, value, flags & HUTCH_OPTIONAL));
}

static int32_t host_bind(hutch *h, const char *source, const char *target, uint32_t flags)
{
    bool valid = is_absolute(source) && (!target || is_absolute(target)) &&
                 only(flags, HUTCH_WRITE | HUTCH_DEVICE | HUTCH_OPTIONAL | HUTCH_CREATE);
    if (!call_is_admitted(h, "bind", PHASE_PLAN, valid))
        return -EINVAL;
    return binding(h, plan_bind(plan_of(h), requester_of(h), source, target, flags));
}

static int32_t add_mount(hutch *h, const char *call, struct mount mount, bool valid)
{
    if (!call_is_admitted(h, call, PHASE_PLAN, valid && is_absolute(mount.target)))
        return -EINVAL;
    mount.requester = requester_of(h);
    return binding(h, plan_add(plan_of(h), mount));
}

static int32_t host_file(hutch *h, const char *target, const void *bytes, uint64_t size,
                         uint32_t flags)
{
    bool valid =
        is_absolute(target) && (bytes || !size) && only(flags, HUTCH_WRITE | HUTCH_EXECUTABLE);
    if (!call_is_admitted(h, "file", PHASE_PLAN | PHASE_PREPARE, valid))
        return -EINVAL;
    struct contents contents = {arena_copy(plan_of(h)->arena, bytes, size), size};
    if (loader_of(h)->phase == PHASE_PREPARE)
        return binding(h, plan_fill(plan_of(h), requester_of(h), target, contents));
    struct mount mount = {MOUNT_FILE, target, .flags = flags, .contents = contents};
    return add_mount(h, "file", mount, true);
}

static int32_t host_link(hutch *h, const char *target, const char *points_to)
{
    return add_mount(h, "link", (struct mount){MOUNT_LINK, target, copy(h, points_to)}, points_to);
}

static int32_t host_tmpfs(hutch *h, const char *target)
{
    return add_mount(h, "tmpfs", (struct mount){MOUNT_TMPFS, target, .flags = HUTCH_WRITE}, true);
}

static int32_t host_listen(hutch *h, const char *target)
{
    struct mount mount = {MOUNT_SOCKET, target, .name = copy(h, target)};
    return add_mount(h, "listen", mount, plugin_of(h)->hooks.connection);
}

static int32_t host_overlay(hutch *h, const char *folder, const char *store)
{
    if (!call_is_admitted(h, "overlay", PHASE_PLAN, is_absolute(folder) && is_absolute(store)))
        return -EINVAL;
    struct plan *plan = plan_of(h);
    int result = binding(h, plan_overlay(plan, requester_of(h), folder, store));
    struct mount *mount = plan_mount_at(plan, plan_resolve(plan->arena, plan, folder, true));
    if (result == 0 && mount->kind == MOUNT_OVERLAY &&
        path_within(mount->store, plan->places->cache))
        mount->flags |= HUTCH_OPTIONAL;
    return result;
}

static int32_t host_expose(hutch *h, const char *program, uint32_t flags)
{
    if (!call_is_admitted(h, "expose", PHASE_PLAN,
                          is_absolute(program) && only(flags, HUTCH_OPTIONAL)))
        return -EINVAL;
    return binding(h, plan_expose(plan_of(h), requester_of(h), program, flags));
}

static int32_t host_guard(hutch *h, const char *path, uint32_t kind)
{
    if (!call_is_admitted(h, "guard", PHASE_PLAN | PHASE_RUN,
                          is_absolute(path) && kind <= HUTCH_DENY))
        return -EINVAL;
    struct cover *cover = plan_cover(plan_of(h), requester_of(h), path, kind);
    if (loader_of(h)->phase != PHASE_RUN || loader_of(h)->failed ||
        loader_of(h)->supervisor->job.status >= 0)
        return 0;
    keeper_arm(&loader_of(h)->supervisor->keeper);
    const struct jail *jail = loader_of(h)->supervisor->jail;
    return cover_is_missing(plan_of(h), jail->root, cover) ? live_cover(jail, plan_of(h), &cover, 1)
                                                           : 0;
}

static int32_t host_setenv(hutch *h, const char *name, const char *value, uint32_t flags)
{
    bool valid = name && *name && !strchr(name, '=') &&
                 only(flags, HUTCH_FORCE | HUTCH_PREPEND | HUTCH_APPEND | HUTCH_LAST) &&
                 (value || !(flags & ~HUTCH_FORCE));
    if (!call_is_admitted(h, "setenv", PHASE_PLAN | PHASE_PREPARE, valid))
        return -EINVAL;
    struct requester requester = requester_of(h);
    bool binds = value && requester.cause.user && loader_of(h)->phase == PHASE_PLAN;
    const char *verdict = binds ? ceiling_on_option(plan_of(h)->ceiling, "env") : NULL;
    if (verdict)
        return binding(h, ceiling_object(plan_of(h)->ceiling, requester.cause, verdict,
                                         "the variable %s", name));
    requester.rank = flags & HUTCH_FORCE ? RANK_FORCED : requester.rank;
    if (loader_of(h)->phase == PHASE_PREPARE)
        return binding(h, plan_change_variable(plan_of(h), requester, name, copy(h, value)));
    return binding(h,
                   plan_set_variable(plan_of(h), requester, copy(h, name), copy(h, value), flags));
}

static int32_t host_syscalls(hutch *h, const char *group)
{
    if (!call_is_admitted(h, "syscalls", PHASE_PLAN, list_has(LIST("nested", "ptrace"), group)))
        return -EINVAL;
    return binding(h, plan_open_syscalls(plan_of(h), requester_of(h), group));
}

static int32_t host_allow_host(hutch *h, const char *rule, uint32_t flags)
{
    uint32_t known = HUTCH_PRIVATE | HUTCH_EXACT | HUTCH_DEFAULT | HUTCH_OPTIONAL;
    if (!call_is_admitted(h, "allow_host", PHASE_PLAN | PHASE_RUN, rule && only(flags, known)))
        return -EINVAL;
    if (loader_of(h)->phase == PHASE_RUN)
        return network_grant(&loader_of(h)->supervisor->network, rule, flags, plugin_of(h)->name,
                             false)
                   ? -EACCES
                   : 0;
    return binding(h, plan_add_rule(plan_of(h), requester_of(h), RULE_ALLOW, rule, flags));
}

static int32_t host_intercept(hutch *h, const char *host)
{
    if (!call_is_admitted(h, "intercept", PHASE_PLAN, host && plugin_of(h)->hooks.connection))
        return -EINVAL;
    return binding(h,
                   plan_add_rule(plan_of(h), requester_of(h), RULE_INTERCEPT, host, HUTCH_EXACT));
}

static int32_t host_forward(hutch *h, uint16_t host_port, uint16_t inside_port)
{
    if (!call_is_admitted(h, "forward", PHASE_PLAN | PHASE_RUN, host_port && inside_port))
        return -EINVAL;
    struct port port = {false, inside_port, host_port, 0, plugin_of(h)->name, plugin_of(h)->cause};
    if (loader_of(h)->phase == PHASE_RUN) {
        const char *verdict = judge_port(plan_of(h), &port);
        return verdict ? ceiling_refuse(plan_of(h)->ceiling, port.by, verdict,
                                        "the host localhost:%u", host_port)
                       : network_open_port(&loader_of(h)->supervisor->network, &port);
    }
    return binding(h, plan_add_port(plan_of(h), port));
}

static int32_t host_publish(hutch *h, uint16_t inside_port, uint16_t host_port, uint32_t seconds)
{
    if (!call_is_admitted(h, "publish", PHASE_PLAN | PHASE_RUN, host_port && inside_port))
        return -EINVAL;
    struct port port = {true, inside_port, host_port, seconds, plugin_of(h)->name};
    if (loader_of(h)->phase == PHASE_RUN)
        return network_open_port(&loader_of(h)->supervisor->network, &port);
    return binding(h, plan_add_port(plan_of(h), port));
}

static int32_t host_wrap(hutch *h, const char *const *argv, uint32_t flags)
{
    if (!call_is_admitted(h, "wrap", PHASE_PLAN, argv && *argv && only(flags, HUTCH_OWN_LIMITS)))
        return -EINVAL;
    struct plan *plan = plan_of(h);
    for (; *argv; argv++)
        strings_add(plan->arena, &plan->wrapper, copy(h, *argv));
    plan->wrapped_by = plugin_of(h)->name;
    plan->wrapper_limits |= flags != 0;
    return 0;
}

void calls_add_planning(struct hutch_host *table)
{
    table->imply = host_imply;
    table->bind = host_bind;
    table->file = host_file;
    table->link = host_link;
    table->tmpfs = host_tmpfs;
    table->listen = host_listen;
    table->overlay = host_overlay;
    table->expose = host_expose;
    table->guard = host_guard;
    table->setenv = host_setenv;
    table->syscalls = host_syscalls;
    table->allow_host = host_allow_host;
    table->intercept = host_intercept;
    table->forward = host_forward;
    table->publish = host_publish;
    table->wrap = host_wrap;
}
