#include "image.h"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>

#include "setup.h"

enum { FILE_MAX = 256 << 20, UNUSED_SECONDS = 60 };

static const struct {
    enum module_group group;
    const char *name;
} drivers[] = {
    {MODULES_BUS, "virtio_mmio"},  {MODULES_PORTS, "virtio_console"},
    {MODULES_PORTS, "virtio_net"}, {MODULES_FILES, "9pnet_virtio"},
    {MODULES_FILES, "9p"},
};

struct maker {
    hutch *h;
    struct arena arena;
    const struct kernel *kernel;
    struct strings loadable, built_in; /* the kernel's lists of paths */
    struct strings added;              /* names */
    unsigned next_number;
    struct archive *archive;
    struct buffer initramfs;
};

static const char *init_path(hutch *h)
{
    return hutch_format(h, "%s/init", hutch_fact(h, "data"));
}

static const char *identity(hutch *h, const char *path)
{
    struct stat status = {0};
    stat(path, &status);
    return hutch_format(h, "%s %jd %jd.%ld", path, (intmax_t)status.st_size,
                        (intmax_t)status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
}

const char *image_name(hutch *h, const struct kernel *kernel)
{
    return hutch_format(h, "%016" PRIx64,
                        text_hash(hutch_format(h, "%s %s %s", identity(h, kernel->path),
                                               kernel->modules, identity(h, init_path(h)))));
}

/* Bytes in any of the kernel's ways of packing, or in none. */
static int32_t unpack(hutch *h, const char *path, const void *bytes, size_t size,
                      struct buffer *out)
{
    struct archive *archive = archive_read_new();
    struct archive_entry *entry = NULL;
    archive_read_support_filter_gzip(archive);
    archive_read_support_filter_lz4(archive);
    archive_read_support_filter_xz(archive);
    archive_read_support_filter_zstd(archive);
    archive_read_support_format_raw(archive);
    char part[64 << 10];
    la_ssize_t count = -1;
    if (archive_read_open_memory(archive, bytes, size) == ARCHIVE_OK &&
        archive_read_next_header(archive, &entry) == ARCHIVE_OK)
        while (out->size < FILE_MAX && (count = archive_read_data(archive, part, sizeof part)) > 0)
            buffer_add(out, part, (size_t)count);
    archive_read_free(archive);
    if (count != 0 || !text_after(buffer_text(out), "\177ELF"))
        return hutch_fail(h, "--vm: %s cannot be unpacked; install it again", path);
    return 0;
}

static int32_t read_whole(struct maker *maker, const char *path, char **bytes, size_t *size)
{
    int result = file_read(&maker->arena, path, 0, FILE_MAX, bytes, size);
    return result < 0 ? hutch_fail(maker->h, "--vm: read %s: %s", path, strerror(-result)) : 0;
}

static int32_t store(hutch *h, const char *path, const struct buffer *bytes)
{
    int result = file_replace(path, bytes->bytes, bytes->size, 0600);
    return result < 0 ? hutch_fail(h, "--vm: write %s: %s", path, strerror(-result)) : 0;
}

/* Unpacked, the kernel boots in a third of the time under emulation. */
static int32_t make_kernel(struct maker *maker, const char *path)
{
    const struct kernel *kernel = maker->kernel;
    char *bytes = NULL;
    size_t size = 0;
    if (read_whole(maker, kernel->path, &bytes, &size) < 0)
        return -ECANCELED;
    if (kernel->payload_size < 8 || (size_t)kernel->payload + kernel->payload_size > size)
        return hutch_fail(maker->h, "--vm: %s is cut short; install it again", kernel->path);
    /* The unpacked size is added at the end, except to gzip, which has its own. */
    size = kernel->payload_size - (text_after(bytes + kernel->payload, "\x1f\x8b") ? 0 : 4);
    auto_buffer struct buffer unpacked = {0};
    if (unpack(maker->h, kernel->path, bytes + kernel->payload, size, &unpacked) < 0)
        return -ECANCELED;
    return store(maker->h, path, &unpacked);
}

static la_ssize_t collect(struct archive *archive, void *out, const void *bytes, size_t size)
{
    (void)archive;
    buffer_add(out, bytes, size);
    return (la_ssize_t)size;
}

static int32_t add_file(struct maker *maker, const char *name, const void *bytes, size_t size)
{
    struct archive_entry *entry = archive_entry_new();
    archive_entry_set_pathname(entry, name);
    archive_entry_set_mode(entry, S_IFREG | 0700);
    archive_entry_set_size(entry, (la_int64_t)size);
    bool written = archive_write_header(maker->archive, entry) == ARCHIVE_OK &&
                   archive_write_data(maker->archive, bytes, size) == (la_ssize_t)size;
    archive_entry_free(entry);
    return written ? 0 : hutch_fail(maker->h, "--vm: %s", archive_error_string(maker->archive));
}

/* In a module's name, "-" and "_" are the same. */
static const char *find_module(const struct strings *paths, const char *name)
{
    for (size_t i = 0; i < paths->count; i++) {
        const char *file = path_name(paths->items[i]), *rest = name;
        while (*rest && (*rest == *file || (*file && strchr("-_", *rest) && strchr("-_", *file))))
            rest++, file++;
        if (!*rest && text_after(file, ".ko"))
            return paths->items[i];
    }
    return NULL;
}

static int32_t read_module(struct maker *maker, const char *name, struct buffer *module)
{
    const char *listed = find_module(&maker->loadable, name);
    for (const char *const *end = LIST("", ".xz", ".zst", ".gz"); listed && *end; end++) {
        char *path = arena_printf(&maker->arena, "%s/%s%s", maker->kernel->modules, listed, *end);
        char *bytes = NULL;
        size_t size = 0;
        if (path_exists(path))
            return read_whole(maker, path, &bytes, &size) < 0
                       ? -ECANCELED
                       : unpack(maker->h, path, bytes, size, module);
    }
    return hutch_fail(maker->h,
                      "--vm: %s lacks the module %s; install the rest of its modules, or name "
                      "another kernel with --vm-kernel",
                      maker->kernel->modules, name);
}

/* Each module names those that it needs, so an unpacked package does without depmod. */
static int32_t add_module(struct maker *maker, enum module_group group, const char *name)
{
    if (list_has(strings_list(&maker->added), name) || find_module(&maker->built_in, name))
        return 0;
    strings_add(&maker->arena, &maker->added, name);
    auto_buffer struct buffer module = {0};
    if (read_module(maker, name, &module) < 0)
        return -ECANCELED;
    const char *needs = memmem(buffer_text(&module), module.size, "depends=", strlen("depends="));
    struct strings others = text_split(&maker->arena, text_after(needs, "depends="), ",");
    for (size_t i = 0; i < others.count; i++)
        if (add_module(maker, group, others.items[i]) < 0)
            return -ECANCELED;
    return add_file(maker,
                    arena_printf(&maker->arena, "%d-%03u-%s.ko", group, maker->next_number++, name),
                    module.bytes, module.size);
}

static struct strings read_list(struct maker *maker, const char *name)
{
    char *text = NULL;
    file_read(&maker->arena, path_join(&maker->arena, maker->kernel->modules, name), 0, FILE_MAX,
              &text, NULL);
    return text_split(&maker->arena, text, "\n");
}

static int32_t make_initramfs(struct maker *maker, const char *path)
{
    maker->loadable = read_list(maker, "modules.order");
    maker->built_in = read_list(maker, "modules.builtin");
    archive_write_set_format_cpio_newc(maker->archive);
    archive_write_open(maker->archive, &maker->initramfs, NULL, collect, NULL);
    char *init = NULL;
    size_t size = 0;
    if (read_whole(maker, init_path(maker->h), &init, &size) < 0 ||
        add_file(maker, "init", init, size) < 0)
        return -ECANCELED;
    for (size_t i = 0; i < COUNT(drivers); i++)
        if (add_module(maker, drivers[i].group, drivers[i].name) < 0)
            return -ECANCELED;
    archive_write_close(maker->archive);
    return store(maker->h, path, &maker->initramfs);
}

/* Another launch may be about to read what it has just touched. */
static void free_unused(hutch *h, const char *cache)
{
    struct strings names = {0};
    folder_list(hutch_arena(h), cache, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(hutch_arena(h), cache, names.items[i]);
        struct stat status;
        if (lstat(path, &status) == 0 && status.st_mtime < time(NULL) - UNUSED_SECONDS)
            unlink(path);
    }
}

int32_t image_provide(hutch *h, const struct kernel *kernel, const char *name)
{
    const char *cache = hutch_fact(h, "cache");
    const char *unpacked = hutch_format(h, "%s/%s.kernel", cache, name);
    const char *initramfs = hutch_format(h, "%s/%s.initramfs", cache, name);
    if (utimensat(AT_FDCWD, unpacked, NULL, 0) == 0 && utimensat(AT_FDCWD, initramfs, NULL, 0) == 0)
        return 0;
    folder_make(cache);
    free_unused(h, cache);
    struct maker maker = {h, .kernel = kernel, .archive = archive_write_new()};
    int32_t result =
        make_initramfs(&maker, initramfs) < 0 ? -ECANCELED : make_kernel(&maker, unpacked);
    archive_write_free(maker.archive);
    buffer_free(&maker.initramfs);
    arena_free(&maker.arena);
    return result;
}
