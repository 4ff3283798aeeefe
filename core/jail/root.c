/* All private files live in one tmpfs, the store. Its folder "root" becomes the new root; the rest
 * shows only where it is mounted. */
#include "jail/root.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/open.h"
#include "helpers/path.h"
#include "jail/advice.h"
#include "jail/cover.h"
#include "jail/message.h"
#include "jail/tree.h"

enum { BYTES_A_FILE = 4096, OWN_FILES = 1024 };

struct builder {
    const struct plan *plan;
    struct arena *arena;
    struct root *root;
    int control;
    int *trees; /* for each mount, or -1 */
    /* The last entry's folder. Entries are sorted, so none is mounted on it or above it later. */
    const char *parent_path;
    int parent;
};

static int open_layer(const char *store, const char *name, mode_t mode)
{
    auto_close int folder = open_real(store, O_PATH | O_DIRECTORY);
    if (folder < 0 || (mkdirat(folder, name, mode) < 0 && errno != EEXIST))
        return -errno;
    return openat(folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

/* Layers are named by descriptor, since overlayfs gives commas and colons a meaning. */
static int make_overlay(struct arena *arena, const struct mount *mount, int lower)
{
    struct stat status;
    if (fstat(lower, &status) < 0)
        return -errno;
    auto_close int upper = open_layer(mount->store, "upper", status.st_mode);
    auto_close int work = upper < 0 ? -errno : open_layer(mount->store, "work", 0700);
    if (work < 0)
        return -errno;
    /* overlayfs refuses a layer that an unsynced mount has marked. */
    bool unsynced = mount->flags & HUTCH_OPTIONAL;
    unlinkat(work, "work/incompat/volatile/dirty", 0);
    unlinkat(work, "work/incompat/volatile", AT_REMOVEDIR);
    unlinkat(work, "work/incompat", AT_REMOVEDIR);
    return tree_create("overlay",
                       LIST("lowerdir", arena_printf(arena, "/proc/self/fd/%d", lower), "upperdir",
                            arena_printf(arena, "/proc/self/fd/%d", upper), "workdir",
                            arena_printf(arena, "/proc/self/fd/%d", work), "userxattr", "",
                            unsynced ? "volatile" : NULL, ""),
                       TREE_WRITABLE);
}

static int open_overlay(struct arena *arena, const struct mount *mount)
{
    auto_close int source = open_real(mount->source, O_PATH);
    if (source < 0)
        return fail_with(errno, "map %s", mount->source);
    int tree = make_overlay(arena, mount, source);
    if (tree < 0 && mount->flags & HUTCH_OPTIONAL)
        tree = tree_clone(source, "", TREE_READ_ONLY, true);
    return tree < 0 ? fail_with(errno,
                                "overlay %s (it may hold no mount, and %s needs a file system "
                                "with user xattrs)",
                                mount->source, mount->store)
                    : tree;
}

static bool is_built(const struct builder *builder, const struct mount *mount)
{
    return builder->root->built && table_get(&builder->root->built->mount_by_target, mount->target);
}

/* Everything that the host's tree is needed for comes first, before the store hides part of it. */
static int open_trees(struct builder *builder)
{
    for (size_t i = 0; i < builder->plan->mount_count; i++) {
        const struct mount *mount = builder->plan->mounts[i];
        int *tree = &builder->trees[i];
        if (is_built(builder, mount))
            continue;
        if (mount->kind == MOUNT_OVERLAY && (*tree = open_overlay(builder->arena, mount)) < 0)
            return FAILED;
        if (mount->kind == MOUNT_BIND && (*tree = tree_bind(mount->source, mount->flags)) < 0)
            return fail_with(errno, "map %s", mount->source);
        if (mount->kind == MOUNT_PROC &&
            (*tree = tree_create("proc", LIST("hidepid", "ptraceable"),
                                 TREE_WRITABLE | MOUNT_ATTR_NOEXEC)) < 0)
            return advise_on_proc(errno);
        if (mount->kind == MOUNT_DEVPTS &&
            (*tree = tree_create("devpts", LIST("ptmxmode", "0666", "mode", "0620"),
                                 MOUNT_ATTR_NOSUID | MOUNT_ATTR_NOEXEC)) < 0)
            return fail_with(errno, "make /dev/pts");
    }
    return 0;
}

static int make_store(struct builder *builder)
{
    struct root *root = builder->root;
    const struct limit *limit = &builder->plan->limits[LIMIT_TMP];
    const char *size = arena_printf(builder->arena, "%" PRIu64, limit->value);
    /* The size counts only contents, but an empty file takes the kernel's memory too. */
    const char *files =
        arena_printf(builder->arena, "%" PRIu64, limit->value / BYTES_A_FILE + OWN_FILES);
    root->store = tree_create(
        "tmpfs", limit->by ? LIST("size", size, "nr_inodes", files) : LIST("size", "50%"),
        TREE_WRITABLE);
    auto_close int place = open(ROOT_STORE_PLACE, O_PATH | O_CLOEXEC);
    if (root->store < 0 || place < 0 || tree_attach(root->store, place) < 0 ||
        mkdirat(root->store, "root", 0755) < 0)
        return fail_with(errno, "make the sandbox's own file system");
    auto_close int folder = openat(root->store, "root", O_PATH | O_CLOEXEC);
    root->folder = tree_clone(folder, "", TREE_WRITABLE, false);
    if (root->folder < 0 || tree_attach(root->folder, folder) < 0)
        return fail_with(errno, "make the new root");
    return cover_make_tools(root->folder, &root->tools);
}

static int make_folder(int parent, const char *name, const struct mount *below)
{
    return mkdirat(parent, name, mount_shows_host(below) ? 0700 : 0755);
}

/* Opens a folder of the new root, making it and its parents if need be. A link would take a mount
 * away from its covers. */
static int open_folder(const struct builder *builder, const char *path)
{
    int folder = open_resolving(builder->root->folder, path, O_PATH | O_DIRECTORY,
                                RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
    if (folder >= 0 || errno != ENOENT)
        return folder;
    auto_close int parent = open_folder(builder, path_parent(builder->arena, path));
    const struct mount *below = plan_mount_at(builder->plan, path);
    if (parent < 0 || make_folder(parent, path_name(path), below) < 0)
        return -errno;
    return openat(parent, path_name(path), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

static int enter_folder(struct builder *builder, const char *path)
{
    if (!text_equal(path, builder->parent_path)) {
        close_fd(&builder->parent);
        builder->parent = open_folder(builder, path);
        builder->parent_path = path;
    }
    return builder->parent;
}

static int make_socket(const struct builder *builder, size_t index, int folder, const char *name)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s", name);
    auto_close int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener < 0 || fchdir(folder) < 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof address) < 0 ||
        listen(listener, SOMAXCONN) < 0 || fchmodat(folder, name, 0600, 0) < 0)
        return -errno;
    return message_send(builder->control, MESSAGE_SOCKET, (int)index, &listener, 1);
}

/* Makes what a private entry shows, under a name in a folder. */
static int make_private(const struct builder *builder, size_t index, int folder, const char *name)
{
    const struct mount *mount = builder->plan->mounts[index];
    if (mount->kind == MOUNT_SOCKET)
        return make_socket(builder, index, folder, name);
    if (mount->kind == MOUNT_TMPFS) {
        bool shared = list_has(LIST("/tmp", "/var/tmp", "/dev/shm"), mount->target);
        return mkdirat(folder, name,
                       shared                              ? 01777
                       : text_equal(mount->target, "/run") ? 0755
                                                           : 0700);
    }
    auto_close int file = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                                 mount->flags & HUTCH_EXECUTABLE ? 0700 : 0600);
    if (file < 0)
        return -errno;
    return file_write_all(file, mount->contents.bytes, mount->contents.size) < 0 ? -errno : 0;
}

static int add_entry(struct builder *builder, size_t index)
{
    const struct mount *mount = builder->plan->mounts[index];
    const char *folder = path_parent(builder->arena, mount->target);
    const struct mount *below = plan_mount_at(builder->plan, folder);
    bool writable = mount->flags & HUTCH_WRITE, on_private = !below || below->kind == MOUNT_TMPFS;
    if (mount->kind == MOUNT_LINK && !on_private)
        return 0;
    const char *name = path_name(mount->target);
    int parent = enter_folder(builder, folder);
    if (parent < 0)
        return -errno;
    if (mount->kind == MOUNT_LINK)
        return symlinkat(mount->source, parent, name);
    /* A file that is no mount can be replaced by rename, as programs like to save. */
    if (mount->kind == MOUNT_FILE && on_private &&
        writable == (below && below->flags & HUTCH_WRITE))
        return make_private(builder, index, parent, name);

    int *tree = &builder->trees[index];
    if (*tree < 0) {
        const char *stored = arena_printf(builder->arena, "%zu", builder->root->stored++);
        if (make_private(builder, index, builder->root->store, stored) < 0)
            return -errno;
        *tree = tree_clone(builder->root->store, stored,
                           writable || mount->folder ? TREE_WRITABLE : TREE_READ_ONLY, false);
    }
    if (*tree < 0)
        return -errno;
    int made =
        mount->folder ? make_folder(parent, name, below) : mknodat(parent, name, S_IFREG | 0600, 0);
    return made < 0 && errno != EEXIST ? -errno : tree_attach_at(*tree, parent, name);
}

/* Root owns these, and needs no capability to change the host through them. */
static int protect_proc(int root)
{
    for (const char *const *name = LIST("proc/sys", "proc/sysrq-trigger", "proc/irq", "proc/bus",
                                        "proc/fs", "proc/acpi", "proc/scsi", "proc/asound");
         *name; name++) {
        auto_close int target = openat(root, *name, O_PATH | O_CLOEXEC);
        if (target >= 0 && tree_cover(target, target, "", TREE_READ_ONLY) < 0)
            return fail_with(errno, "make /%s read-only", *name);
    }
    return 0;
}

static int add_entries(struct builder *builder)
{
    const struct plan *plan = builder->plan;
    if (open_trees(builder) < 0 || (!builder->root->built && make_store(builder) < 0))
        return FAILED;
    for (size_t i = 0; i < plan->mount_count; i++)
        if (!is_built(builder, plan->mounts[i]) && add_entry(builder, i) < 0)
            return fail_with(errno, "make %s inside (%s)", plan->mounts[i]->target,
                             plan->mounts[i]->requester.name);
    builder->root->built = plan;
    return 0;
}

static int furnish(struct builder *builder)
{
    const struct plan *plan = builder->plan;
    struct root *root = builder->root;
    const char *runtime = arena_printf(builder->arena, "/run/user/%u", getuid());
    if (!mount_shows_host(plan_mount_at(plan, runtime))) {
        auto_close int folder = open_folder(builder, runtime);
        if (folder < 0 || fchmodat(folder, ".", 0700, 0) < 0)
            return fail_with(errno, "make %s inside", runtime);
    }
    if ((getuid() == 0 && protect_proc(root->folder) < 0) ||
        cover_all(plan, root->folder, root->tools, &root->parents) < 0)
        return FAILED;

    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        if (mount->kind == MOUNT_TMPFS && !(mount->flags & HUTCH_WRITE) &&
            tree_make_read_only(builder->trees[i]) < 0)
            return fail_with(errno, "make %s read-only", mount->target);
    }
    return tree_make_read_only(root->folder) < 0 ? fail_with(errno, "make / read-only") : 0;
}

static int build(struct root *root, const struct plan *plan, int control, bool whole)
{
    struct builder builder = {plan, plan->arena, root, control, .parent = -1};
    builder.trees = arena_alloc(plan->arena, plan->mount_count * sizeof(int));
    memset(builder.trees, -1, plan->mount_count * sizeof(int));
    mode_t usual = umask(0);
    int result = add_entries(&builder) < 0 || (whole && furnish(&builder) < 0) ? FAILED : 0;
    umask(usual);
    for (size_t i = 0; i < plan->mount_count; i++)
        close_fd(&builder.trees[i]);
    close_fd(&builder.parent);
    return result;
}

int root_begin(struct root *root, const struct plan *draft)
{
    return build(root, draft, -1, false);
}

int root_build(struct root *root, const struct plan *plan, int control)
{
    if (build(root, plan, control, true) < 0)
        return FAILED;
    /* The old root ends up on top of the new, from where it can be detached. Sharing the result
     * carries later covers into nested sandboxes. */
    if (fchdir(root->folder) < 0 || syscall(SYS_pivot_root, ".", ".") < 0 ||
        umount2(".", MNT_DETACH) < 0 || mount(NULL, "/", NULL, MS_REC | MS_SHARED, NULL) < 0)
        return advise_on_new_root(errno);
    int parents = take_fd(&root->parents);
    root_close(root);
    root->parents = parents;
    return 0;
}

void root_close(struct root *root)
{
    close_fd(&root->store);
    close_fd(&root->folder);
    close_fd(&root->tools);
    close_fd(&root->parents);
    *root = NO_ROOT;
}
