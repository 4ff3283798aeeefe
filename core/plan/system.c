/* What every sandbox has: the system read-only, fresh scratch space, and the project. */
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "plan/stages.h"

static const struct mount fresh[] = {
    {MOUNT_PROC, "/proc", .flags = HUTCH_WRITE},
    {MOUNT_DEVPTS, "/dev/pts", .flags = HUTCH_WRITE},
    {MOUNT_TMPFS, "/dev/shm", .flags = HUTCH_WRITE},
    {MOUNT_TMPFS, "/tmp", .flags = HUTCH_WRITE},
    {MOUNT_TMPFS, "/var/tmp", .flags = HUTCH_WRITE},
    {MOUNT_TMPFS, "/run", .flags = HUTCH_WRITE},
    {MOUNT_LINK, "/var/run", "/run"},
    {MOUNT_LINK, "/dev/ptmx", "pts/ptmx"},
    {MOUNT_LINK, "/dev/fd", "/proc/self/fd"},
    {MOUNT_LINK, "/dev/stdin", "/proc/self/fd/0"},
    {MOUNT_LINK, "/dev/stdout", "/proc/self/fd/1"},
    {MOUNT_LINK, "/dev/stderr", "/proc/self/fd/2"},
};

/* Beside the stores of Nix and Guix lie their daemons' sockets. */
static const char *const shown[] = {
    "/usr",       "/etc",
    "/opt",       "/sys",
    "/snap",      "/bin",
    "/sbin",      "/lib",
    "/lib32",     "/lib64",
    "/libx32",    "/usr/local",
    "/nix/store", "/nix/var/nix/profiles",
    "/gnu/store", "/var/guix/profiles",
};

static const char *const devices[] = {
    "/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty",
};

static const char *const hidden[] = {
    "/sys/firmware", "/sys/kernel/debug", "/sys/kernel/tracing", "/sys/fs/bpf", "/sys/fs/pstore",
};

static int add_top_links(struct plan *plan)
{
    auto_closedir DIR *root = opendir("/");
    if (!root)
        return fail_with(errno, "list /");
    for (const struct dirent *entry; (entry = readdir(root));) {
        if (entry->d_type != DT_LNK && entry->d_type != DT_UNKNOWN)
            continue;
        const char *path = path_join(plan->arena, "/", entry->d_name);
        const char *text = host_link_text(plan->arena, path);
        if (text && plan_add(plan, (struct mount){MOUNT_LINK, path, text, .requester = CORE}) < 0)
            return FAILED;
    }
    return 0;
}

static int add_system(struct plan *plan)
{
    if (add_top_links(plan) < 0)
        return FAILED;
    for (size_t i = 0; i < COUNT(fresh); i++) {
        struct mount mount = fresh[i];
        mount.requester = CORE;
        if (plan_add(plan, mount) < 0)
            return FAILED;
    }
    for (size_t i = 0; i < COUNT(shown); i++)
        if (table_get(&plan->mount_by_target, shown[i]) ? !plan_exists_inside(plan, shown[i])
                                                        : path_exists(shown[i]))
            if (plan_show(plan, CORE, shown[i], HUTCH_OPTIONAL) == FAILED)
                return FAILED;
    for (size_t i = 0; i < COUNT(devices); i++)
        if (plan_bind(plan, CORE, devices[i], NULL, HUTCH_DEVICE | HUTCH_OPTIONAL) == FAILED)
            return FAILED;
    /* A folder with no subfolder has nothing mounted on it that needs hiding. */
    for (size_t i = 0; i < COUNT(hidden); i++) {
        struct stat status;
        struct mount empty = {MOUNT_TMPFS, hidden[i], .requester = CORE};
        if (stat(hidden[i], &status) == 0 && access(hidden[i], X_OK) == 0 &&
            (status.st_nlink > 2 || getuid() == 0) && plan_add(plan, empty) < 0)
            return FAILED;
    }
    return 0;
}

/* Root owns these files, and needs no capability to read them. */
static void deny_unless_public(struct plan *plan, const char *path)
{
    auto_closedir DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        if (entry->d_type == DT_LNK || list_has(LIST(".", ".."), entry->d_name) ||
            fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) < 0)
            continue;
        mode_t public = S_ISDIR(status.st_mode) ? S_IXOTH : S_IROTH;
        if (status.st_mode & public && !S_ISDIR(status.st_mode))
            continue;
        const char *child = path_join(plan->arena, path, entry->d_name);
        if (path_within(child, plan->places->project))
            continue;
        if (status.st_mode & public)
            deny_unless_public(plan, child);
        else
            plan_cover(plan, CORE, child, HUTCH_DENY);
    }
}

static int check_project(const struct plan *plan)
{
    const struct places *places = plan->places;
    if (path_within(places->home, places->project))
        return fail("the project would be %s, which %s your home folder; cd into a project first",
                    places->project, text_equal(places->home, places->project) ? "is" : "holds");
    for (const char *const *own = LIST(places->config, places->state, places->cache, places->runs,
                                       CEILING_FOLDER, "/proc", "/sys");
         *own; own++)
        if (path_within(places->project, *own))
            return fail("a project cannot be in %s; cd into another folder first", *own);
    return 0;
}

static int add_home(struct plan *plan, const struct settings *settings)
{
    const struct places *places = plan->places;
    if (plan_links(plan, CORE, places->home_as_spelt) < 0)
        return FAILED;
    if (settings_on(settings, "private-home") || settings_on(settings, "lockdown"))
        return plan_add(plan, (struct mount){MOUNT_TMPFS, places->home, .flags = HUTCH_WRITE,
                                             .requester = CORE});
    return plan_unfold(plan, places->home, places->home, HUTCH_WRITE);
}

int plan_system(struct plan *plan, const struct settings *settings)
{
    if (check_project(plan) < 0 || add_system(plan) < 0 || add_home(plan, settings) < 0)
        return FAILED;
    const char *project = plan->places->project, *as_spelt = getenv("PWD");
    struct mount *unfolded = table_get(&plan->mount_by_target, project);
    uint32_t flags = settings_on(settings, "lockdown") ? 0 : HUTCH_WRITE;
    if (plan_bind(plan, CORE, project, NULL, flags) < 0)
        return FAILED;
    if (unfolded)
        unfolded->flags = flags;
    if (as_spelt && as_spelt[0] == '/' && !text_equal(as_spelt, project) &&
        text_equal(path_real(plan->arena, as_spelt), project) &&
        plan_links(plan, CORE, as_spelt) < 0)
        return FAILED;
    if (getuid() == 0)
        deny_unless_public(plan, "/etc");
    return 0;
}

/* A name may hold a colon, so the whole text is tried as the source first. */
const char *plan_split_map(struct plan *plan, const char *text, const char **target)
{
    const struct places *places = plan->places;
    const char *source = path_expand(plan->arena, text, places->home, places->project);
    for (const char *colon = text + strlen(text); !path_exists(source) && colon-- > text + 1;) {
        if (*colon != ':' || !colon[1])
            continue;
        source = path_expand(plan->arena, arena_copy(plan->arena, text, (size_t)(colon - text)),
                             places->home, places->project);
        *target = path_expand(plan->arena, colon + 1, places->home, places->project);
    }
    return source;
}

static int add_map(struct plan *plan, const struct value *value, uint32_t flags)
{
    const char *target = NULL, *source = plan_split_map(plan, value->text, &target);
    return plan_bind(plan, requester_of_value(value), source, target, flags);
}

int plan_maps(struct plan *plan, const struct settings *settings)
{
    EACH_VALUE (value, settings_find(settings, "map"))
        if (add_map(plan, value, 0) < 0)
            return FAILED;
    EACH_VALUE (value, settings_find(settings, "rw-map"))
        if (add_map(plan, value, HUTCH_WRITE) < 0)
            return FAILED;
    return 0;
}
