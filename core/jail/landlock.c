#include "jail/landlock.h"

#include <fcntl.h>
#include <linux/landlock.h>
#include <sys/syscall.h>

#include "helpers/cleanup.h"
#include "helpers/path.h"

/* Spelt out, as the build machine's headers may be older than the kernel. */
enum {
    ACCESS_REFER = 1 << 13,
    ACCESS_TRUNCATE = 1 << 14,
    ACCESS_READ = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR,
    ACCESS_OF_FILE = LANDLOCK_ACCESS_FS_EXECUTE | LANDLOCK_ACCESS_FS_WRITE_FILE |
                     LANDLOCK_ACCESS_FS_READ_FILE | ACCESS_TRUNCATE,
    SCOPE_SOCKETS_AND_SIGNALS = 3,
};

struct ruleset_attributes {
    uint64_t files, network, scopes;
};

int landlock_abi(void)
{
    long abi = syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    return abi < 0 ? 0 : (int)abi;
}

int landlock_check(const struct plan *plan)
{
    int abi = landlock_abi();
    if (plan->landlock_required && abi < LANDLOCK_SCOPES)
        return fail("--landlock needs ABI %d (Linux 6.12), and this kernel has %d; without the "
                    "option, hutch uses what there is",
                    LANDLOCK_SCOPES, abi);
    if (plan->network == NETWORK_HOST && (!plan->landlock || abi < LANDLOCK_SCOPES))
        say("with --network and without Landlock's scopes, the host's abstract sockets (X11, "
            "D-Bus) are in reach");
    return 0;
}

static uint64_t known_access(int abi)
{
    return (abi >= 3 ? 2 * ACCESS_TRUNCATE : abi == 2 ? 2 * ACCESS_REFER : ACCESS_REFER) - 1;
}

static int make_ruleset(int abi, uint64_t files)
{
    struct ruleset_attributes attributes = {
        .files = files, .scopes = abi >= LANDLOCK_SCOPES ? SCOPE_SOCKETS_AND_SIGNALS : 0};
    int ruleset = (int)syscall(SYS_landlock_create_ruleset, &attributes, sizeof attributes, 0);
    return ruleset < 0 ? fail_with(errno, "make Landlock's rules") : ruleset;
}

/* What is covered, or the host lacks, needs no rule. */
static int allow(int ruleset, const char *path, uint64_t access)
{
    auto_close int fd = open(path, O_PATH | O_CLOEXEC);
    struct landlock_path_beneath_attr rule = {access, fd};
    if (fd < 0 ||
        syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) == 0)
        return 0;
    rule.allowed_access &= ACCESS_OF_FILE;
    if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0) < 0)
        return fail_with(errno, "allow %s in Landlock", path);
    return 0;
}

static int enforce(int ruleset)
{
    if (syscall(SYS_landlock_restrict_self, ruleset, 0) < 0)
        return fail_with(errno, "raise Landlock");
    return 0;
}

int landlock_confine(const struct plan *plan)
{
    int abi = plan->landlock ? landlock_abi() : 0;
    /* File rules forbid mounting, which a nested sandbox must do. */
    uint64_t files = abi >= LANDLOCK_FILES && !plan->nested ? known_access(abi) : 0;
    if (!files && abi < LANDLOCK_SCOPES)
        return 0;
    auto_close int ruleset = make_ruleset(abi, files);
    if (ruleset < 0 || (files && allow(ruleset, "/", ACCESS_READ | LANDLOCK_ACCESS_FS_EXECUTE) < 0))
        return FAILED;
    for (size_t i = 0; files && i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        /* A writable folder's rule holds for all that is mounted in it. */
        const struct mount *below = plan_mount_at(plan, path_parent(plan->arena, mount->target));
        if (mount->flags & (HUTCH_WRITE | HUTCH_DEVICE) && !(below && below->flags & HUTCH_WRITE) &&
            allow(ruleset, mount->target,
                  mount->folder && mount->flags & HUTCH_WRITE ? files : files & ACCESS_OF_FILE) < 0)
            return FAILED;
    }
    return enforce(ruleset);
}

int landlock_confine_service(const char *const *readable)
{
    int abi = landlock_abi();
    if (abi == 0)
        return 0;
    auto_close int ruleset = make_ruleset(abi, known_access(abi));
    for (; ruleset >= 0 && *readable; readable++)
        if (allow(ruleset, *readable, ACCESS_READ) < 0)
            return FAILED;
    return ruleset < 0 ? FAILED : enforce(ruleset);
}
