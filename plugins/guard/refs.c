#include "refs.h"

#include <fcntl.h>
#include <inttypes.h>

#include "files.h"

enum { LOOSE_MAX = 2000, SMALL_FILE = 65536, PACKED_MAX = 64 << 20, HASH_LENGTH_MIN = 40 };

/* Starts the line of a folder of loose refs. The first such line follows the packed ones. */
#define FOLDER_MARK "folder "

/* A first line that tells whether the refs that are not loose have changed. */
static const char *packed_mark(struct arena *arena, const struct git_repository *git, off_t *size)
{
    struct stat status = {0};
    if (lstat(path_join(arena, git->common, "packed-refs"), &status) < 0 &&
        lstat(path_join(arena, git->common, "reftable/tables.list"), &status) == 0)
        status.st_size = PACKED_MAX + 1;
    *size = status.st_size;
    return arena_printf(arena, "%s %" PRIu64 "\n", *size > SMALL_FILE ? "large" : "small",
                        time_of(status.st_ctim));
}

static const char *read_text(struct arena *arena, const char *folder, const char *name, size_t max)
{
    char *text = NULL;
    return file_read(arena, path_join(arena, folder, name), 0, max, &text, NULL) < 0 ? "" : text;
}

static void add_ref(struct buffer *out, int folder, const char *file, const char *name)
{
    char text[256] = "";
    auto_close int fd = openat(folder, file, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0 || read(fd, text, sizeof text - 1) < 0)
        text[0] = '\0';
    if (!strchr(name, '\n'))
        buffer_printf(out, "%.*s %s\n", (int)strcspn(text, "\n"), text, name);
}

static void add_loose(struct buffer *out, struct arena *arena, const char *common)
{
    struct strings folders = {0};
    size_t count = 0;
    strings_add(arena, &folders, "refs");
    for (size_t i = 0; i < folders.count; i++) {
        buffer_printf(out, FOLDER_MARK "%s\n",
                      strchr(folders.items[i], '\n') ? "?" : folders.items[i]);
        auto_closedir DIR *folder = opendir(path_join(arena, common, folders.items[i]));
        for (const struct dirent *item; folder && (item = readdir(folder));) {
            const char *name = path_join(arena, folders.items[i], item->d_name);
            if (++count > LOOSE_MAX) {
                buffer_add_text(out, "partial\n");
                return;
            }
            if (item->d_type != DT_DIR)
                add_ref(out, dirfd(folder), item->d_name, name);
            else if (item->d_name[0] != '.')
                strings_add(arena, &folders, name);
        }
    }
}

/* Only the newest stash is a ref. The others are lines of its log: "OLD NEW ...". */
static void add_stashes(struct buffer *out, struct arena *arena, const char *common)
{
    struct strings lines =
        text_split(arena, read_text(arena, common, "logs/refs/stash", SMALL_FILE), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *object = strchr(lines.items[i], ' ');
        if (object)
            buffer_printf(out, "%.*s refs/stash@%zu\n", (int)strcspn(object + 1, " "), object + 1,
                          i);
    }
}

const char *refs_snapshot(struct arena *arena, const struct git_repository *git)
{
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer out = {0};
    off_t size = 0;
    buffer_add_text(&out, packed_mark(&scratch, git, &size));
    if (size > 0 && size <= SMALL_FILE)
        buffer_printf(&out, "%s\n", read_text(&scratch, git->common, "packed-refs", SMALL_FILE));
    add_loose(&out, &scratch, git->common);
    if (strstr(out.bytes, " refs/stash\n"))
        add_stashes(&out, &scratch, git->common);
    add_ref(&out, AT_FDCWD, path_join(&scratch, git->folder, "HEAD"), "HEAD");
    return arena_strdup(arena, out.bytes);
}

static bool is_untouched(struct arena *arena, const char *folder, const char *name, uint64_t since)
{
    struct stat status;
    return lstat(path_join(arena, folder, name), &status) == 0 && !S_ISLNK(status.st_mode) &&
           !is_fresh(time_of(status.st_ctim), since);
}

bool refs_are_untouched(const struct git_repository *git, const char *snapshot, uint64_t since)
{
    auto_arena struct arena scratch = {0};
    const char *loose = strstr(snapshot, "\n" FOLDER_MARK "refs\n");
    off_t size = 0;
    if (!loose || !text_after(snapshot, packed_mark(&scratch, git, &size)))
        return false;
    struct strings lines = text_split(&scratch, loose, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *name = strrchr(lines.items[i], ' ');
        if (!name ||
            !is_untouched(&scratch, text_equal(name, " HEAD") ? git->folder : git->common,
                          text_after(name, " refs/stash@") ? "logs/refs/stash" : name + 1, since))
            return false;
    }
    return true;
}

static void take_lines(struct arena *arena, const char *text, struct refs *refs)
{
    struct strings lines = text_split(arena, text, "\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i], *name = strrchr(line, ' ');
        const char *target = text_after(line, "ref: "), *object = NULL;
        size_t length = strspn(line, "0123456789abcdef");
        refs->partial = refs->partial || text_equal(line, "partial");
        if (target && name > target && text_equal(name, " HEAD"))
            object = map_get(&refs->objects, arena_copy(arena, target, (size_t)(name - target)));
        else if (length >= HASH_LENGTH_MIN && name == line + length)
            object = arena_copy(arena, line, length);
        if (!object)
            continue;
        if (!map_get(&refs->objects, name + 1))
            strings_add(arena, &refs->names, name + 1);
        map_put(arena, &refs->objects, name + 1, (void *)object);
    }
}

struct refs refs_read(struct arena *arena, const struct git_repository *git, const char *snapshot)
{
    struct refs refs = {0};
    off_t size = 0;
    if (text_after(snapshot, "large")) {
        refs.partial = !text_after(snapshot, packed_mark(arena, git, &size)) || size > PACKED_MAX;
        if (!refs.partial)
            take_lines(arena, read_text(arena, git->common, "packed-refs", PACKED_MAX), &refs);
    }
    take_lines(arena, snapshot, &refs);
    return refs;
}
