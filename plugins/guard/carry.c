#include "carry.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/tree.h"
#include "keys.h"
#include "private.h"

enum { SAVED_SIZE_MAX = 256 << 20, EMPTIED_MAX = 2 };

static int save(const struct scope *scope, const struct change *change, int folder,
                const char *name, struct held_row *row)
{
    struct held held = held_of(scope);
    *row = (struct held_row){HELD_WITHHELD,        change->path,        "the host would run it",
                             change->before.bytes, change->before.size, .limit = SAVED_SIZE_MAX};
    return held_save(&held, row, folder, name);
}

/* Puts `draft`, or with no mode nothing, at the file's name, and what was there at `draft`. */
static int swap(int folder, const char *name, const char *draft, mode_t mode)
{
    if (!mode)
        return renameat(folder, name, folder, draft) < 0 ? -errno : 0;
    if (renameat2(folder, draft, folder, name, RENAME_EXCHANGE) == 0)
        return 0;
    return (errno != ENOENT && errno != EINVAL) || renameat(folder, draft, folder, name) < 0
               ? -errno
               : 0;
}

/* Replaces the file with a version. `expected` is what it should hold now: whatever else it turns
 * out to hold, since someone wrote it at the last moment, is saved too. */
static int replace(const struct scope *scope, const struct change *change, int folder,
                   const struct version *version, const char *expected)
{
    struct arena *arena = scope->arena;
    const char *draft = draft_name(arena);
    const char *displaced = path_join(arena, path_parent(arena, change->path), draft);
    int result = version->mode ? version_write(version, folder, draft) : 0;
    if (result == 0)
        result = swap(folder, path_name(change->path), draft, version->mode);
    struct version old = result == 0 ? version_at(scope, displaced) : (struct version){0};
    version_read(arena, displaced, &old);
    bool known = expected ? tree_equal(displaced, expected) : version_equal(&old, &change->now);
    if (old.mode && !known && save(scope, change, folder, draft, &(struct held_row){0}) < 0)
        hutch_say(scope->h, HUTCH_WARNING, "guard: the last version of %s is now %s",
                  shown(scope, change->path), displaced);
    else
        unlinkat(folder, draft, 0);
    return result == -ENOENT && !version->mode ? 0 : result;
}

/* This takes no lock of git's: the sandbox could keep that for ever. */
static int withhold_keys(const struct scope *scope, const struct change *change, int folder)
{
    struct arena *arena = scope->arena;
    struct version now = version_at(scope, change->path);
    version_read(arena, change->path, &now);
    bool had = S_ISREG(change->before.mode);
    const char *text =
        S_ISREG(now.mode) && now.bytes
            ? merge_undo(arena, had ? change->before.bytes : "", now.bytes, change->keys.items)
            : NULL;
    int result = text ? keys_save(scope, change->path, now.bytes, change->keys.items) : -EBADMSG;
    if (result < 0)
        return result;
    struct change latest = *change;
    latest.now = now;
    latest.before = (struct version){now.mode, .size = strlen(text), text};
    return replace(scope, &latest, folder, &latest.before, NULL);
}

static int withhold(const struct scope *scope, const struct change *change)
{
    auto_close int folder = files_open_parent(scope, change->path, change->before.mode);
    if (folder < 0)
        return folder == -ENOENT ? 0 : folder;
    if (change->keys.count > 0)
        return withhold_keys(scope, change, folder);
    if (S_ISDIR(version_at(scope, change->path).mode))
        return -EISDIR;
    struct held_row row;
    int result = save(scope, change, folder, path_name(change->path), &row);
    return result < 0 ? result : replace(scope, change, folder, &change->before, row.content);
}

/* The folders that were made for a private file go with it. */
static void remove_emptied(const struct scope *scope, const struct change *change)
{
    const char *path = change->path;
    for (size_t i = 0; i < EMPTIED_MAX && !strstr(path, "/.git/"); i++) {
        path = path_parent(scope->arena, path);
        auto_close int folder = files_open_parent(scope, path, false);
        if (!is_fresh(birth_of(path), change->record->since) ||
            unlinkat(folder, path_name(path), AT_REMOVEDIR) < 0)
            return;
    }
}

static int make_private(const struct scope *scope, struct change *change)
{
    bool news = !private_equals(scope, change->path);
    auto_close int folder = files_open_parent(scope, change->path, false);
    int result = folder < 0 ? folder : private_take(scope, change->path);
    if (result == 0)
        result = replace(scope, change, folder, &change->before, NULL);
    if (result == 0)
        remove_emptied(scope, change);
    if (!news)
        change->fate = FATE_NONE;
    return result;
}

static void keep(const struct scope *scope, const struct change *change)
{
    struct held held = held_of(scope);
    if (change->now.bytes && change->keys.count == 0)
        held_accept(&held, change->path, change->now.bytes, change->now.size);
}

void carry_out(const struct scope *scope, const struct changes *changes)
{
    for (struct change *at = changes->items; at && at < changes->items + changes->count; at++) {
        int result = 0;
        if (at->fate == FATE_WITHHELD)
            result = withhold(scope, at);
        else if (at->fate == FATE_PRIVATE)
            result = make_private(scope, at);
        else if (at->fate == FATE_KEPT)
            keep(scope, at);
        if (result == 0)
            continue;
        at->fate = FATE_FAILED;
        at->reason = arena_printf(scope->arena,
                                  "changed, but cannot be withheld (%s); the host will run that",
                                  strerror(-result));
    }
}
