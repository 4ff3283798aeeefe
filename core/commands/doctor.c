/* `hutch doctor`: tries each of the kernel's features for real, or checks a policy. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sched.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/vfs.h>
#include <sys/wait.h>

#include "commands/commands.h"
#include "helpers/cleanup.h"
#include "helpers/path.h"
#include "jail/advice.h"
#include "jail/early.h"
#include "jail/landlock.h"
#include "jail/seccomp.h"
#include "jail/tree.h"
#include "loader/plugins.h"
#include "plan/stages.h"
#include "policy/layer.h"
#include "supervisor/supervisor.h"

static int enter_namespaces(void)
{
    uid_t uid = getuid();
    gid_t gid = getgid();
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWPID | CLONE_NEWNET) < 0)
        return advise_on_namespaces(errno);
    if (early_map_ids(uid, gid) < 0)
        return FAILED;
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) < 0 ? advise_on_namespaces(errno) : 0;
}

static bool passes(int (*trial)(struct launch *launch), struct launch *launch)
{
    pid_t child = fork();
    if (child == 0)
        _exit(trial(launch) != 0);
    int status = -1;
    return child > 0 && waitpid(child, &status, 0) > 0 && status == 0;
}

static int try_namespaces(struct launch *launch)
{
    (void)launch;
    return enter_namespaces();
}

static int mount_proc(struct launch *launch)
{
    (void)launch;
    return tree_create("proc", LIST("hidepid", "ptraceable"), TREE_WRITABLE | MOUNT_ATTR_NOEXEC) < 0
               ? advise_on_proc(errno)
               : 0;
}

/* Only a child is in the new pid namespace. */
static int try_proc(struct launch *launch)
{
    return enter_namespaces() == 0 && passes(mount_proc, launch) ? 0 : FAILED;
}

static int try_seccomp(struct launch *launch)
{
    (void)launch;
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || seccomp_confine(0) < 0)
        return FAILED;
    return unshare(CLONE_NEWUSER) < 0 ? 0 : fail("the system call filter has no effect");
}

static int try_landlock(struct launch *launch)
{
    (void)launch;
    if (landlock_abi() < LANDLOCK_FILES)
        return fail("Landlock's file rules need Linux 5.19, with landlock in the lsm= boot option");
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0 || landlock_confine_service(LIST(NULL)) < 0)
        return FAILED;
    return open("/", O_RDONLY | O_CLOEXEC) < 0 ? 0 : fail("Landlock has no effect");
}

static int try_scopes(struct launch *launch)
{
    if (landlock_abi() < LANDLOCK_SCOPES)
        return fail("Landlock's scopes need Linux 6.12; they matter only with --network");
    if (try_landlock(launch) < 0)
        return FAILED;
    return kill(getppid(), 0) < 0 ? 0 : fail("Landlock's scopes have no effect");
}

static int try_overlay(struct launch *launch)
{
    struct statfs disk = {0};
    const char *state = launch->places.state;
    while (statfs(state, &disk) < 0 && state[1])
        state = path_parent(&launch->arena, state);
    if (disk.f_type == OVERLAYFS_SUPER_MAGIC || disk.f_type == NFS_SUPER_MAGIC)
        return fail("copy-on-write cannot keep its changes on the file system of %s; set "
                    "XDG_STATE_HOME to a folder on a local disk, or in a container on a volume",
                    state);
    if (enter_namespaces() < 0)
        return FAILED;
    if (tree_create("overlay", LIST("lowerdir", "/usr/bin:/usr/lib", "userxattr", ""), 0) < 0)
        return fail_with(errno, "copy-on-write needs overlayfs; try `sudo modprobe overlay`");
    return 0;
}

static int try_inotify(struct launch *launch)
{
    (void)launch;
    if (inotify_add_watch(inotify_init1(IN_CLOEXEC), "/", IN_CREATE) < 0)
        return fail("inotify's limits are reached; raise fs.inotify.max_user_instances and "
                    "max_user_watches with sysctl");
    return 0;
}

/* The core's walls around `true`, in a folder that every machine has. */
static int try_launch(struct launch *launch)
{
    launch->loader.catalog = (struct catalog){0};
    launch->ceiling.files = NULL, launch->ceiling.count = 0;
    launch->places.project = "/usr";
    launch->plan.command = LIST("true");
    launch->jail = jail_start((char *[]){NULL, NULL});
    if (loop_open(launch->loader.loop = &launch->loop) < 0 || launch_plan(launch) < 0)
        return FAILED;
    return supervise(&launch->loader, &launch->jail);
}

static bool print_finding(const char *state, const char *subject)
{
    auto_buffer struct buffer out = {0};
    add_line(&out, "%-8s%s", state, subject);
    return print_buffer(&out) == 0;
}

static int try_machine(struct launch *launch)
{
    static const struct {
        const char *name;
        int (*trial)(struct launch *launch);
        bool needed;
    } trials[] = {
        {"user, mount, pid and network namespaces", try_namespaces, true},
        {"a fresh /proc", try_proc, true},
        {"the system call filter", try_seccomp, true},
        {"a whole launch", try_launch, true},
        {"Landlock's file rules", try_landlock},
        {"Landlock's scopes", try_scopes},
        {"overlayfs", try_overlay},
        {"inotify", try_inotify},
    };
    for (size_t i = 0; i < COUNT(trials); i++) {
        bool passed = passes(trials[i].trial, launch);
        const char *failed = trials[i].needed ? "FAILED" : "absent";
        if (!print_finding(passed ? "ok" : failed, trials[i].name) || (!passed && trials[i].needed))
            return 1;
    }
    return 0;
}

/* What a plugin lacks matters only to those who use it, so it fails nothing. */
static void ask_plugins(struct loader *loader)
{
    loader->phase = PHASE_COMMAND;
    EACH_PLUGIN (plugin, loader) {
        if (!plugin->system || ceiling_on_plugin(loader->catalog.ceiling, plugin->name, true) ||
            !json_true(json_get(plugin->manifest.root, "doctor")) || plugin_load(plugin) < 0 ||
            !plugin->hooks.doctor)
            continue;
        const char *finding = plugin->name;
        int32_t result = plugin->hooks.doctor(&plugin->handle, &finding);
        print_finding(result < 0 ? "absent" : "ok", finding);
    }
}

/* A fleet's policy may name what this machine lacks, so these are only warnings. */
static void warn_of_strangers(struct launch *launch, const struct document *file)
{
    struct arena *arena = &launch->arena;
    struct strings plugins = {0};
    EACH_PLUGIN (plugin, &launch->loader)
        strings_add(arena, &plugins, plugin->name);
    for (const char *const *key = LIST("deny-plugins", "allow-plugins", "forbid"); *key; key++) {
        const char *const *known = text_equal(*key, "forbid") ? settings_names(&launch->settings, 0)
                                                              : strings_list(&plugins);
        for (const char *const *name = ceiling_list(&launch->ceiling, file, *key); *name; name++)
            if (!list_has(known, *name) && !list_has(known, text_after(*name, "no-")))
                say("%s: \"%s\" in \"%s\" is not installed here%s", file->path, *name, *key,
                    suggestion(arena, "", *name, known));
    }
}

/* `hutch true` under the ceiling, as a user with no files would run it. */
static int try_ceiling(struct launch *doctor, bool for_real)
{
    struct launch launch = {.ceiling = doctor->ceiling,
                            .jail = for_real ? jail_start((char *[]){NULL, NULL}) : NO_JAIL,
                            .loader = {.calls = doctor->loader.calls, .lock = doctor->loader.lock}};
    if (chdir(doctor->places.project) < 0 || launch_open(&launch, LIST("true"), true) < 0)
        _exit(1);
    /* A value that waits for a user to turn its plugin on is tried too. */
    EACH_FILE (file, &launch.ceiling)
        JSON_EACH (member, json_get(file->root, "enforce")) {
            const struct setting *setting = settings_find(&launch.settings, member->key);
            if (setting && setting->option.flags & PASSIVE && member->type != JSON_BOOLEAN)
                catalog_find(&launch.loader.catalog, setting->option.plugin)->needed = true;
        }
    _exit(for_real ? command_run(&launch) != 0
                   : launch_settle(&launch) < 0 || launch_plan(&launch) < 0);
}

static int launch_under_ceiling(struct launch *launch)
{
    return try_ceiling(launch, true);
}

static int plan_under_ceiling(struct launch *launch)
{
    say("this machine cannot launch at all, so the policy is only planned");
    return try_ceiling(launch, false);
}

static int try_true(struct launch *launch)
{
    char *project = arena_strdup(&launch->arena, "/tmp/hutch-doctor-XXXXXX");
    if (!mkdtemp(project))
        return fail_with(errno, "make a project in /tmp");
    launch->places.project = project;
    bool starts = passes(launch_under_ceiling, launch) ||
                  (!passes(try_launch, launch) && passes(plan_under_ceiling, launch));
    rmdir(project);
    return starts ? 0 : fail("`hutch true` does not start under %s", launch->ceiling.files->path);
}

static int check_policy(struct launch *launch, const char *path)
{
    struct ceiling *ceiling = &launch->ceiling;
    if ((path ? ceiling_add(ceiling, path) : ceiling_load(ceiling, &launch->arena)) < 0 ||
        (ceiling->count && try_true(launch) < 0))
        return FAILED;
    EACH_FILE (file, ceiling) {
        warn_of_strangers(launch, file);
        if (!print_finding("ok", file->path))
            return FAILED;
    }
    return 0;
}

/* A fault in it stops every launch. Its keys may be those of plugins in folders that it names. */
static int try_users_file(struct launch *doctor)
{
    struct launch launch = {.loader.calls = doctor->loader.calls};
    _exit(launch_open(&launch, LIST(NULL), false) < 0 ||
          layer_check(&launch.settings, &launch.files->document, launch.files->document.root) < 0);
}

int command_doctor(struct launch *launch)
{
    if (expect_operands(&launch->arguments, 0) < 0)
        return FAILED;
    const char *policy = settings_text(&launch->settings, "policy");
    if (policy)
        return check_policy(launch, policy);
    int status = try_machine(launch);
    if (check_policy(launch, NULL) < 0)
        return 1;
    if (path_exists(launch->places.config_file)) {
        bool passed = passes(try_users_file, launch);
        status |= !print_finding(passed ? "ok" : "FAILED", launch->places.config_file) || !passed;
    }
    ask_plugins(&launch->loader);
    return status;
}
