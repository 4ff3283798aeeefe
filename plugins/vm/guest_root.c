/* The guest's tree. The walls are outside: nothing here has to withstand its root. */
#include <fcntl.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "guest.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

#define NEW_ROOT "/new"
#define SHARES "/shares"

static void must_mount(const char *source, const char *target, const char *type,
                       unsigned long flags, const char *options)
{
    if (mount(source, target, type, flags, options) < 0)
        guest_fail("mount %s", target);
}

static void mount_folder(const char *source, const char *target, const char *type,
                         unsigned long flags, const char *options)
{
    mkdir(target, 0755);
    must_mount(source, target, type, MS_NOSUID | flags, options);
}

static void bind_over(const char *source, const char *target)
{
    struct stat status;
    if (lstat(target, &status) < 0 && path_is_folder(source))
        mkdir(target, 0755);
    else
        mknod(target, S_IFREG | 0600, 0);
    must_mount(source, target, NULL, MS_BIND, NULL);
}

static void give_to_user(const struct guest *guest, const char *path)
{
    if (lchown(path, guest->setup.uid, guest->setup.gid) < 0)
        guest_fail("give %s to the user", path);
}

/* Only what cannot change is cached. The rest keeps just what a shared mapping needs. */
static void mount_share(struct guest *guest, const char *path, const char *tag, bool fixed)
{
    mount_folder(tag, arena_printf(&guest->arena, SHARES "%s", path), "9p", MS_NODEV,
                 arena_printf(&guest->arena, "trans=virtio,version=9p2000.L,msize=512000,cache=%s",
                              fixed ? "loose" : "mmap"));
}

static void add_socket(struct guest *guest, const char *target)
{
    const char *own = arena_printf(&guest->arena, "/socket-%u", guest->socket_count);
    if ((errno = -doors_add_socket(&guest->doors, own, guest->socket_count++)))
        guest_fail("listen for %s", target);
    give_to_user(guest, own);
    folder_make(path_parent(&guest->arena, target));
    bind_over(own, target);
}

static void add_to_tree(struct guest *guest, enum step kind, const char *path, const char *text)
{
    const char *target = arena_printf(&guest->arena, NEW_ROOT "%s", path);
    if (kind == STEP_SHOW) {
        bind_over(arena_printf(&guest->arena, SHARES "%s", path), target);
    } else if (kind == STEP_SOCKET) {
        add_socket(guest, target);
    } else {
        if (kind == STEP_SCRATCH)
            mount_folder("tmpfs", target, "tmpfs", MS_NODEV, text);
        else if ((kind == STEP_LINK ? symlink(text, target) : mkdir(target, 0700)) < 0)
            guest_fail("make %s", path);
        give_to_user(guest, target);
    }
}

static void take_step(struct guest *guest, enum step kind, const char *first, const char *second)
{
    if (kind == STEP_SHARE || kind == STEP_FIXED_SHARE) {
        mount_share(guest, first, second, kind == STEP_FIXED_SHARE);
    } else if (kind == STEP_ARGUMENT || kind == STEP_VARIABLE) {
        strings_add(&guest->arena, kind == STEP_ARGUMENT ? &guest->arguments : &guest->variables,
                    first);
    } else if (kind == STEP_PLACE) {
        guest->folder = first;
        if (sethostname(second, strlen(second)) < 0)
            guest_fail("name the guest");
    } else {
        add_to_tree(guest, kind, first, second);
    }
}

static void add_system(void)
{
    static const char *const links[][2] = {
        {"/proc/self/fd", "/dev/fd"},
        {"/proc/self/fd/0", "/dev/stdin"},
        {"/proc/self/fd/1", "/dev/stdout"},
        {"/proc/self/fd/2", "/dev/stderr"},
    };
    for (size_t i = 0; i < COUNT(links); i++)
        if (symlink(links[i][0], links[i][1]) < 0)
            guest_fail("make %s", links[i][1]);
    mount_folder("tmpfs", NEW_ROOT, "tmpfs", MS_NODEV, "mode=755");
    bind_over("/dev", NEW_ROOT "/dev");
    mount_folder("devpts", NEW_ROOT "/dev/pts", "devpts", 0, "ptmxmode=666,mode=620");
    mount_folder("tmpfs", NEW_ROOT "/dev/shm", "tmpfs", MS_NODEV, "mode=1777");
    mount_folder("proc", NEW_ROOT "/proc", "proc", MS_NODEV, "hidepid=ptraceable");
    mount_folder("sysfs", NEW_ROOT "/sys", "sysfs", MS_NODEV | MS_RDONLY, NULL);
    mkdir(SHARES, 0755);
}

/* The path may be a link, which means something else outside the new root. So this comes last. */
static void name_the_name_server(void)
{
    static const char text[] = "nameserver " GUEST_NAME_SERVER "\n", own[] = "/dev/resolv.conf";
    auto_close int file = open(own, O_WRONLY | O_CREAT | O_CLOEXEC, 0644);
    if (file_write_all(file, text, strlen(text)) < 0)
        guest_fail("write %s", own);
    if (path_exists("/etc/resolv.conf"))
        must_mount(own, "/etc/resolv.conf", NULL, MS_BIND, NULL);
}

void guest_furnish(struct guest *guest)
{
    const char *step = guest->received.bytes, *end = step + guest->received.size;
    memcpy(&guest->setup, step, sizeof guest->setup);
    add_system();
    for (step += sizeof guest->setup; step < end;) {
        const char *first = step + 1, *second = first + strlen(first) + 1;
        take_step(guest, (enum step)step[0], first, second);
        step = second + strlen(second) + 1;
    }
    /* The initramfs cannot be pivoted away. Moved on top of it, the new root counts as no chroot,
     * which would forbid user namespaces. */
    must_mount(NULL, NEW_ROOT, NULL, MS_REMOUNT | MS_BIND | MS_RDONLY | MS_NOSUID | MS_NODEV, NULL);
    if (chdir(NEW_ROOT) < 0 || mount(".", "/", NULL, MS_MOVE, NULL) < 0 || chroot(".") < 0)
        guest_fail("enter the new root");
    name_the_name_server();
}
