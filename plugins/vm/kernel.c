#include "kernel.h"

#include <fcntl.h>
#include <glob.h>
#include <sys/utsname.h>

/* Places in a bzImage, from the kernel's Documentation/arch/x86/boot.rst. */
enum {
    SECTOR = 512,
    AT_SETUP_SECTORS = 0x1f1,
    AT_MAGIC = 0x202,
    AT_VERSION_TEXT = 0x20e,
    AT_PAYLOAD = 0x248,
    AT_PAYLOAD_SIZE = 0x24c,
    HEADER_SIZE = 0x250,
    RELEASE_MAX = 128,
};

static uint32_t number_at(const uint8_t *bytes, size_t width)
{
    uint32_t number = 0;
    while (width-- > 0)
        number = number << 8 | bytes[width];
    return number;
}

/* The running kernel's file, or else the newest. */
static const char *installed(hutch *h)
{
    struct utsname system;
    uname(&system);
    const char *path = NULL;
    for (const char *const *release = LIST(system.release, "*"); !path && *release; release++) {
        glob_t found = {0};
        glob(hutch_format(h, "{/boot/vmlinuz-%s,/usr/lib/modules/%s/vmlinuz}", *release, *release),
             GLOB_BRACE, NULL, &found);
        for (size_t i = 0; i < found.gl_pathc; i++)
            if (!path || strverscmp(found.gl_pathv[i], path) > 0)
                path = arena_strdup(hutch_arena(h), found.gl_pathv[i]);
        globfree(&found);
    }
    return path;
}

/* Returns the kernel's release, or NULL. */
static const char *read_header(hutch *h, int file, struct kernel *kernel)
{
    uint8_t header[HEADER_SIZE];
    char text[RELEASE_MAX + 1] = "";
    if (pread(file, header, sizeof header, 0) != sizeof header ||
        memcmp(header + AT_MAGIC, "HdrS", 4) != 0 ||
        pread(file, text, RELEASE_MAX, SECTOR + number_at(header + AT_VERSION_TEXT, 2)) <= 0)
        return NULL;
    kernel->payload = (header[AT_SETUP_SECTORS] + 1U) * SECTOR + number_at(header + AT_PAYLOAD, 4);
    kernel->payload_size = number_at(header + AT_PAYLOAD_SIZE, 4);
    return arena_copy(hutch_arena(h), text, strcspn(text, " /"));
}

/* An unpacked package has them beside its boot folder. */
static const char *find_modules(hutch *h, const char *path, const char *release)
{
    const char *prefix = path_parent(hutch_arena(h), path_parent(hutch_arena(h), path));
    for (const char *const *top = LIST(prefix, hutch_format(h, "%s/usr", prefix), "", "/usr"); *top;
         top++) {
        const char *folder = hutch_format(h, "%s/lib/modules/%s", *top, release);
        if (path_exists(hutch_format(h, "%s/modules.builtin", folder)))
            return path_real(hutch_arena(h), folder);
    }
    return NULL;
}

const char *kernel_find(hutch *h, struct kernel *kernel)
{
    const char *chosen = hutch_value(h, "vm-kernel");
    const char *path = chosen ? hutch_path(h, chosen) : installed(h);
    if (!path)
        return "no kernel in /boot; install your distribution's (linux-image-amd64, kernel-core or "
               "linux), or name one with --vm-kernel FILE";
    auto_close int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (file < 0 && errno == EACCES)
        return hutch_format(h,
                            "you may not read %s; copy it with `sudo install -m 644 %s ~/vmlinuz`, "
                            "and pass --vm-kernel ~/vmlinuz",
                            path, path);
    if (file < 0)
        return hutch_format(h, "%s: %s; check --vm-kernel", path, strerror(errno));
    const char *release = read_header(h, file, kernel);
    if (!release)
        return hutch_format(h, "%s is no Linux kernel for x86-64; give a vmlinuz", path);
    kernel->path = path_real(hutch_arena(h), path);
    kernel->modules = find_modules(h, kernel->path, release);
    if (!kernel->modules)
        return hutch_format(h, "%s has no modules; install them in /lib/modules/%s", path, release);
    return NULL;
}
