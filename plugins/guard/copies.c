/* From a mount namespace of its own, a program can replace a pinned file. These copies undo that.
 */
#include <fcntl.h>
#include <limits.h>

#include "guard.h"

enum { COPIES_MAX = 20000, BYTES_MAX = 128 * 1024 * 1024 };

/* A pinned path comes first, and then what is below it, folders before their contents. */
struct copy {
    const char *path;
    bool pinned;
    mode_t mode;
    char *bytes; /* a file's contents, a link's target, or a folder's names between slashes */
    size_t size;
};

/* Fills the last three members, and for a folder `names`. */
static int capture(struct arena *arena, struct copy *copy, size_t max, struct strings *names)
{
    struct stat status;
    if (lstat(copy->path, &status) < 0)
        return -errno;
    copy->mode = status.st_mode;
    if (S_ISREG(status.st_mode))
        return file_read(arena, copy->path, O_NOFOLLOW, max, &copy->bytes, &copy->size);
    char target[PATH_MAX] = "";
    if (S_ISLNK(status.st_mode) && readlink(copy->path, target, sizeof target - 1) < 0)
        return -errno;
    int result = S_ISDIR(status.st_mode) ? folder_list(arena, copy->path, names) : 0;
    copy->bytes =
        names->count > 0 ? text_join(arena, strings_list(names), "/") : arena_strdup(arena, target);
    copy->size = strlen(copy->bytes);
    return result;
}

static int keep(struct guard *guard, const char *path, size_t *room)
{
    size_t first = guard->copy_count;
    *ARENA_PUSH(guard->arena, guard->copies, guard->copy_count) = (struct copy){path, true};
    for (size_t i = first; i < guard->copy_count; i++) {
        struct strings names = {0};
        int result = capture(guard->arena, &guard->copies[i], *room, &names);
        if (result == 0 && (guard->copies[i].size > *room || guard->copy_count > COPIES_MAX))
            result = -EFBIG;
        if (result < 0)
            return result;
        *room -= guard->copies[i].size;
        const char *folder = guard->copies[i].path;
        for (size_t j = 0; j < names.count; j++)
            *ARENA_PUSH(guard->arena, guard->copies, guard->copy_count) =
                (struct copy){path_join(guard->arena, folder, names.items[j])};
    }
    return 0;
}

int32_t copies_keep(struct guard *guard)
{
    size_t room = BYTES_MAX;
    for (size_t i = 0; i < guard->entry_count; i++) {
        const struct entry *entry = &guard->entries[i];
        int result = entry->role == PINNED ? keep(guard, entry->path, &room) : 0;
        if (result == 0)
            continue;
        guard->copy_count = 0;
        return hutch_fail(guard->h,
                          "guard: cannot keep a copy of %s, which --nested needs: %s; give it to "
                          "--guard-except, or use --no-nested",
                          entry->path, strerror(-result));
    }
    return 0;
}

static bool is_intact(const struct copy *copy)
{
    auto_arena struct arena scratch = {0};
    struct copy now = {copy->path};
    return capture(&scratch, &now, copy->size, &(struct strings){0}) == 0 &&
           now.mode == copy->mode && now.size == copy->size &&
           (now.size == 0 || memcmp(now.bytes, copy->bytes, now.size) == 0);
}

static int put_back(struct guard *guard, const struct copy *copy)
{
    auto_close int folder = aside_open_parent(guard, copy->path, true);
    const char *name = path_name(copy->path);
    if (folder < 0)
        return folder;
    if (S_ISDIR(copy->mode))
        return mkdirat(folder, name, copy->mode & 0777) < 0 ? -errno : 0;
    if (S_ISLNK(copy->mode))
        return symlinkat(copy->bytes, folder, name) < 0 ? -errno : 0;
    if (!S_ISREG(copy->mode))
        return 0;
    auto_close int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0 || fchmod(fd, copy->mode & 0777) < 0)
        return -errno;
    return file_write_all(fd, copy->bytes, copy->size);
}

static void restore(struct guard *guard, const struct copy *first, const struct copy *end)
{
    auto_close int parent = aside_open_parent(guard, first->path, false);
    bool intact = parent >= 0;
    for (const struct copy *copy = first; intact && copy < end; copy++)
        intact = is_intact(copy);
    if (intact)
        return;
    aside_move(guard, first->path);
    int result = 0;
    for (const struct copy *copy = first; result == 0 && copy < end; copy++)
        result = put_back(guard, copy);
    emit(guard, first->path, result == 0 ? "restored" : "failed", NULL);
    if (result == 0) {
        hutch_say(guard->h, HUTCH_WARNING, "guard: restored %s, which changed during the run",
                  shown(guard, first->path));
    } else {
        hutch_fail(guard->h, "guard: cannot restore %s: %s; check it before the host runs it",
                   first->path, strerror(-result));
        guard->failed = true;
    }
}

void copies_restore(struct guard *guard)
{
    for (size_t first = 0, end = 0; first < guard->copy_count; first = end) {
        for (end = first + 1; end < guard->copy_count && !guard->copies[end].pinned;)
            end++;
        restore(guard, &guard->copies[first], &guard->copies[end]);
    }
}
