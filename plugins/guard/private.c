#include "private.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/statvfs.h>

#include "common/tree.h"
#include "items.h"

enum { COPY_SIZE_MAX = 256 << 20, ROOM_LEAST = 64, MISSING_FOLDERS_MAX = 2 };

static const char *copy_of(const struct scope *scope, const char *path)
{
    return arena_printf(scope->arena, "%s/private%s", scope->state, path);
}

bool private_equals(const struct scope *scope, const char *path)
{
    return tree_equal(path, copy_of(scope, path));
}

static bool has_room(struct arena *arena, const char *path)
{
    struct statvfs disk;
    while (statvfs(path, &disk) < 0)
        if (errno != ENOENT || text_equal(path = path_parent(arena, path), "/"))
            return false;
    return (!disk.f_blocks || disk.f_bavail >= ROOM_LEAST) &&
           (!disk.f_files || disk.f_favail >= ROOM_LEAST);
}

/* The plan makes no file, so until there is a copy to bind, the sandbox gets one in its memory. */
static int32_t plan_file(const struct scope *scope, const char *path, struct version *unstored)
{
    if (S_ISREG(version_at(scope, copy_of(scope, path)).mode))
        return hutch_bind(scope->h, copy_of(scope, path), path, HUTCH_WRITE | HUTCH_OPTIONAL);
    *unstored = version_at(scope, path);
    version_read(scope->arena, path, unstored);
    if (!unstored->bytes)
        return -EINVAL;
    return hutch_file(scope->h, path, unstored->bytes, unstored->size, HUTCH_WRITE);
}

bool private_plan(struct scope *scope, struct private_copy *planned)
{
    const struct place *place = planned->place;
    struct arena *arena = scope->arena;
    const char *copy = copy_of(scope, place->path);
    struct version host = version_at(scope, place->path);
    mode_t mode = version_at(scope, copy).mode;
    int32_t result = -EINVAL;
    /* A link that a sandbox left in the store must not choose what is bound. */
    if (!S_ISDIR(mode) && !S_ISREG(mode) && !text_equal(path_real(arena, copy), copy))
        return false;
    if (S_ISREG(host.mode))
        result = plan_file(scope, place->path, &planned->unstored);
    else if (S_ISDIR(host.mode) && (S_ISDIR(mode) || (!mode && has_room(arena, copy))))
        result =
            hutch_bind(scope->h, copy, place->path, HUTCH_WRITE | HUTCH_CREATE | HUTCH_OPTIONAL);
    /* A map may show the host's at another path too. */
    if (result < 0 || hutch_access(scope->h, place->path) == HUTCH_WRITABLE)
        return false;
    strings_add(arena, &scope->replaced, place->path);
    return true;
}

/* Copies a file or link over another, following no link on either side. */
static int copy_file(const struct scope *scope, const char *from, const char *to, bool replace)
{
    auto_arena struct arena scratch = {0};
    auto_close int source = files_open_parent(scope, from, false);
    auto_close int target = source < 0 ? source : files_open_parent(scope, to, true);
    if (target < 0)
        return target;
    const char *draft = draft_name(&scratch);
    int result = tree_copy(source, path_name(from), target, draft, &(uint64_t){COPY_SIZE_MAX});
    if (result == 0 && !replace && version_at(scope, to).mode)
        result = -EEXIST;
    if (result == 0 && renameat(target, draft, target, path_name(to)) < 0)
        result = -errno;
    if (result < 0)
        unlinkat(target, draft, 0);
    return result;
}

static int copy_to_store(const struct scope *scope, const char *path)
{
    int result = folder_make(copy_of(scope, ""));
    return result < 0 ? result : copy_file(scope, path, copy_of(scope, path), true);
}

static int add_row(const struct scope *scope, const char *path)
{
    struct held held = held_of(scope);
    struct held_row row = {HELD_PRIVATE, path, "lasts in this project's sandboxes"};
    return held_refer(&held, &row, copy_of(scope, path));
}

static uint64_t written_at(const char *path)
{
    struct stat status;
    return lstat(path, &status) < 0 ? 0 : time_of(status.st_mtim);
}

/* Where both sides changed a file, the host's wins, and the sandbox's is saved first. */
static int save_loser(const struct scope *scope, const char *path)
{
    struct version host = version_at(scope, path);
    version_read(scope->arena, path, &host);
    struct held held = held_of(scope);
    struct held_row row = {HELD_WITHHELD, path, "the host changed it too", host.bytes, host.size};
    auto_close int folder = files_open_parent(scope, copy_of(scope, path), false);
    int result = folder < 0 ? folder : held_save(&held, &row, folder, path_name(path));
    if (result == 0)
        hutch_say(scope->h, HUTCH_NOTE,
                  "guard: the host's %s replaces the sandbox's, which `hutch review list` has",
                  shown(scope, path));
    return result;
}

/* `base` has the host's change time and the copy's write time from when they were last the same. */
static bool bring_in_file(const struct scope *scope, const char *path, struct item *base)
{
    const char *copy = copy_of(scope, path);
    uint64_t changed = version_at(scope, path).changed, written = written_at(copy);
    if (written && changed == base->numbers[0])
        return false;
    int result = 0;
    if (!written || !tree_equal(path, copy)) {
        if (written && written != base->numbers[1])
            result = save_loser(scope, path);
        if (result == 0)
            result = copy_to_store(scope, path);
    }
    if (result == 0)
        *base = (struct item){'B', path, {changed, written_at(copy)}};
    else if (result != -EINVAL)
        hutch_say(scope->h, HUTCH_WARNING, "guard: cannot bring %s into the sandbox: %s",
                  shown(scope, path), strerror(-result));
    return result == 0;
}

/* What the host has removed goes from the copy too, unless the sandbox changed it. */
static void remove_copy(const struct scope *scope, const struct item *base)
{
    const char *copy = copy_of(scope, base->path);
    auto_close int folder = files_open_parent(scope, copy, false);
    if (folder >= 0 && written_at(copy) == base->numbers[1])
        unlinkat(folder, path_name(copy), 0);
}

void private_bring_in(const struct scope *scope, const struct place *place)
{
    auto_arena struct arena arena = {0};
    const char *file = state_file(scope, "bases", place->path);
    struct items items = items_load(&arena, file);
    struct map bases = {0};
    bool changed = false;
    for (struct item item; items_next(&items, &item);) {
        bool gone = !list_has(strings_list(&place->files), item.path);
        if (gone)
            remove_copy(scope, &item);
        else
            map_put(&arena, &bases, item.path, arena_copy(&arena, &item, sizeof item));
        changed = changed || gone;
    }
    auto_buffer struct buffer out = {0};
    items_begin(&out);
    for (const char *const *path = strings_list(&place->files); *path; path++) {
        struct item unknown = {'B', *path}, *base = map_get(&bases, *path);
        changed |= bring_in_file(scope, *path, base ? base : &unknown);
        items_add(&out, base ? *base : unknown);
    }
    if (changed)
        items_save(file, &out);
}

static void take_from_inside(const struct scope *scope, const char *path,
                             const struct version *given)
{
    auto_arena struct arena arena = {0};
    auto_close int fd = hutch_open_inside(scope->h, path);
    struct stat inside, host;
    /* Where the cover is off, this is the host's own. */
    if (fd < 0 || fstat(fd, &inside) < 0 || !S_ISREG(inside.st_mode) ||
        (lstat(path, &host) == 0 && host.st_dev == inside.st_dev))
        return;
    char *text = NULL;
    size_t size = 0;
    int result = file_read_fd(&arena, fd, VERSION_SIZE_MAX, &text, &size);
    if (result == 0 && (size != given->size || memcmp(given->bytes, text, size) != 0))
        result = file_replace(copy_of(scope, path), text, size, 0600);
    if (result < 0)
        hutch_say(scope->h, HUTCH_WARNING, "guard: cannot keep the sandbox's %s: %s",
                  shown(scope, path), strerror(-result));
}

void private_finish(const struct scope *scope, const struct private_copy *planned, uint64_t since,
                    struct strings *changed)
{
    struct arena *arena = scope->arena;
    const struct place *place = planned->place;
    if (planned->unstored.bytes)
        take_from_inside(scope, place->path, &planned->unstored);
    const char *copy = copy_of(scope, place->path);
    struct strings files = {0};
    find_files(scope, arena, copy, &files);
    for (const char *const *file = strings_list(&files); *file; file++) {
        const char *path = *file + strlen(copy) - strlen(place->path);
        if (is_fresh(version_at(scope, *file).changed, since) && !tree_equal(path, *file) &&
            add_row(scope, path) == 0)
            strings_add(arena, changed, path);
    }
}

/* It may make `.husky/_`, but not a repository or a package that has gone. */
static bool has_home(struct arena *arena, const char *path)
{
    const char *folder = path_parent(arena, path), *missing = NULL;
    for (size_t i = 0; !path_exists(folder); i++, folder = path_parent(arena, missing = folder))
        if (i == MISSING_FOLDERS_MAX || text_equal(path_name(folder), ".git"))
            return false;
    return !missing || path_name(missing)[0] == '.' || text_equal(path_name(missing), "_") ||
           strstr(path_name(missing), "hooks");
}

bool private_is_absent(const struct scope *scope, const struct held_row *row)
{
    return row->kind == HELD_PRIVATE && row->verdict == HELD_PENDING &&
           is_within(row->path, &scope->roots) && !is_within(row->path, &scope->replaced) &&
           !version_at(scope, row->path).mode &&
           version_at(scope, copy_of(scope, row->path)).mode && has_home(scope->arena, row->path) &&
           is_exposed(scope, row->path) && !is_excepted(scope, row->path);
}

int private_put_back(const struct scope *scope, const char *path)
{
    return copy_file(scope, copy_of(scope, path), path, false);
}

int private_take(const struct scope *scope, const char *path)
{
    const char *copy = copy_of(scope, path);
    bool same = version_at(scope, copy).mode && tree_equal(path, copy);
    int result = same ? 0 : copy_to_store(scope, path);
    /* With another time, it no longer passes for a copy of the host's. */
    if (result == 0)
        utimensat(AT_FDCWD, copy, NULL, AT_SYMLINK_NOFOLLOW);
    auto_close int fd = result < 0 || same ? -1 : tree_open(AT_FDCWD, copy, O_RDONLY);
    if (fd >= 0 && fsync(fd) < 0)
        result = -errno;
    return result < 0 ? result : add_row(scope, path);
}
