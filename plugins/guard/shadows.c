#include "shadows.h"

#include <fcntl.h>
#include <stdio.h>

#include "files.h"
#include "keys.h"

enum { LOCK_TRIES = 100, LOCK_PAUSE_US = 10000, NOTES_MAX = 200 };

bool shadow_plan(const struct scope *scope, const char *path, struct shadow *shadow)
{
    struct arena *arena = scope->arena;
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, path, 0, GIT_CONFIG_MAX, &text, &size) < 0 ||
        git_config_parse(arena, text, size, &(struct git_config){0}, NULL) < 0)
        return false;
    wish(scope, (struct wish){path, .kind = HUTCH_SHADOW});
    *shadow = (struct shadow){path, text};
    return true;
}

void shadow_prepare(const struct scope *scope, const struct held_rows *rows, struct shadow *shadow)
{
    struct arena *arena = scope->arena;
    struct table hooks =
        table_find(keys_of_row(arena, rows, shadow->path, HELD_PENDING), HOOKS_KEY);
    if (hooks.count == 0 || scope->strict)
        return;
    auto_buffer struct buffer wanted = {0};
    git_config_write(&wanted, hooks.sorted[hooks.count - 1], NULL);
    const char *text = merge_undo(arena, wanted.bytes, shadow->text, LIST(HOOKS_KEY));
    if (text && hutch_text_file(scope->h, shadow->path, text, HUTCH_WRITE) == 0)
        shadow->text = text;
}

static int create(int folder, const char *name)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : fd;
}

/* Fills the new file `lock`, and renames it over `name`. */
static int commit(int folder, int fd, const char *lock, const char *name, struct version version)
{
    int result = file_write_all(fd, version.bytes, version.size);
    if (result == 0 && (fchmod(fd, version.mode & 0666) < 0 || fsync(fd) < 0 ||
                        renameat(folder, lock, folder, name) < 0))
        result = -errno;
    if (result < 0)
        unlinkat(folder, lock, 0);
    return result;
}

static int merge_with_host(const struct scope *scope, const char *path, struct merge *merge,
                           struct version *host)
{
    *host = version_at(scope, path);
    version_read(scope->arena, path, host);
    if (!S_ISREG(host->mode) || !host->bytes || strlen(host->bytes) != host->size)
        return host->error ? host->error : host->mode ? -EBADMSG : -ENOENT;
    *merge = (struct merge){merge->base, merge->changed, host->bytes, merge->work_tree};
    return merge_run(scope->arena, merge);
}

/* Takes git's own lock, so that a `git config` on the host at this moment is not lost. */
static int merge_under_lock(const struct scope *scope, const char *path, struct merge *merge)
{
    struct version host;
    int result = merge_with_host(scope, path, merge, &host);
    if (result < 0 || merge->kept.count == 0)
        return result;
    auto_close int folder = files_open_parent(scope, path, false);
    const char *lock = arena_printf(scope->arena, "%s.lock", path_name(path));
    auto_close int fd = folder < 0 ? folder : create(folder, lock);
    for (int tries = 0; fd == -EEXIST && tries < LOCK_TRIES; tries++) {
        usleep(LOCK_PAUSE_US);
        fd = create(folder, lock);
    }
    if (fd < 0)
        return fd;
    result = merge_with_host(scope, path, merge, &host);
    if (result == 0)
        return commit(folder, fd, lock, path_name(path),
                      (struct version){host.mode, .size = strlen(merge->result), merge->result});
    unlinkat(folder, lock, 0);
    return result;
}

static const char *where_kept(const struct scope *scope, const char *path, int result)
{
    if (result < 0)
        return arena_printf(scope->arena, "no copy was kept: %s", strerror(-result));
    return arena_printf(scope->arena, "`hutch review diff %s` shows the sandbox's",
                        shown(scope, path));
}

static void report_lost(const struct scope *scope, const char *path, const struct merge *merge)
{
    struct arena *arena = scope->arena;
    struct table before = table_find(keys_table(arena, merge->base), HOOKS_KEY);
    bool hooks = !table_equal(before, table_find(keys_table(arena, merge->changed), HOOKS_KEY));
    struct strings lost = merge->conflicts, dropped = {0}, all = {0};
    for (const char *const *key = strings_list(&merge->dropped); *key; key++)
        if (scope->strict || !text_equal(*key, HOOKS_KEY))
            strings_add(arena, &dropped, *key);
    for (size_t i = 0; i < dropped.count + lost.count; i++)
        strings_add(arena, &all, i < lost.count ? lost.items[i] : dropped.items[i - lost.count]);
    if (hooks && !scope->strict)
        strings_add(arena, &all, HOOKS_KEY);
    if (all.count == 0)
        return;
    int result = keys_save(scope, path, merge->changed, all.items);
    const char *where = where_kept(scope, path, result);
    if (hooks && list_has(strings_list(&merge->dropped), HOOKS_KEY) && !scope->strict) {
        emit(scope, path, "dropped", HOOKS_KEY);
        hutch_say(scope->h, HUTCH_NOTE, "guard: core.hooksPath changed only for the sandbox; %s",
                  where);
    }
    if (dropped.count > 0)
        hutch_say(scope->h, HUTCH_WARNING, "guard: dropped the change to %s in %s; %s",
                  keys_announce(scope, path, "dropped", &dropped), shown(scope, path), where);
    if (lost.count > 0)
        hutch_say(scope->h, HUTCH_WARNING, "guard: kept the host's change to %s in %s; %s",
                  keys_announce(scope, path, "conflict", &lost), shown(scope, path), where);
}

/* A push that goes somewhere new runs nothing, but the user should know. */
static void report_redirected(const struct scope *scope, const char *path,
                              const struct merge *merge)
{
    struct arena *arena = scope->arena;
    struct table base = keys_table(arena, merge->base), result = keys_table(arena, merge->result);
    for (size_t i = 0; i < merge->kept.count && i < NOTES_MAX; i++) {
        const char *key = merge->kept.items[i];
        if (table_find(result, key).count > 0 &&
            (text_ends(key, ".pushurl") ||
             (text_ends(key, ".url") && table_find(base, key).count > 0)))
            hutch_say(scope->h, HUTCH_NOTE, "guard: %s in %s now leads elsewhere; check it",
                      key_shown(arena, key), shown(scope, path));
    }
}

static int read_inside(const struct scope *scope, const char *path, char **text, size_t *size)
{
    auto_close int fd = hutch_open_inside(scope->h, path);
    struct stat status;
    if (fd < 0)
        return fd;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return -EINVAL;
    return file_read_fd(scope->arena, fd, GIT_CONFIG_MAX, text, size);
}

/* A copy that was emptied is broken, not a wish to remove every remote. */
static bool was_wiped(struct arena *arena, const struct merge *merge)
{
    const char *key = "core.repositoryformatversion";
    return table_find(keys_table(arena, merge->base), key).count > 0 &&
           table_find(keys_table(arena, merge->changed), key).count == 0;
}

static void drop_whole(const struct scope *scope, const struct shadow *shadow, int error,
                       const char *text, size_t size)
{
    struct held held = held_of(scope);
    struct held_row row = {HELD_WITHHELD, shadow->path, "git settings that could not be merged",
                           shadow->text, strlen(shadow->text)};
    const char *why = error == -EBADMSG ? "git could not use it" : strerror(-error);
    if (error == -EEXIST)
        why = "its .lock file is in the way; remove that if no git is running";
    emit(scope, shadow->path, "dropped", NULL);
    hutch_say(scope->h, HUTCH_WARNING, "guard: dropped every change to %s: %s; %s",
              shown(scope, shadow->path), why,
              size == 0 ? "the host's stays"
                        : where_kept(scope, shadow->path,
                                     held_save_bytes(&held, &row, text, size, 0644)));
}

void shadow_carry_back(const struct scope *scope, const struct shadow *shadow)
{
    const char *path = shadow->path;
    char *text = NULL;
    size_t size = 0;
    int result = read_inside(scope, path, &text, &size);
    struct merge merge = {shadow->text, text};
    /* It is absent too if the host removed the repository. */
    if (result == -ENOENT ||
        (result == 0 && size == strlen(shadow->text) && text_equal(text, shadow->text)) ||
        !is_exposed(scope, path))
        return;
    if (result == 0 && (strlen(text) != size || was_wiped(scope->arena, &merge)))
        result = -EBADMSG;
    if (result == 0) {
        merge.work_tree = keys_work_tree(scope, path, text);
        result = merge_under_lock(scope, path, &merge);
    }
    if (result < 0) {
        drop_whole(scope, shadow, result, text, size);
        return;
    }
    keys_announce(scope, path, "kept", &merge.kept);
    report_redirected(scope, path, &merge);
    report_lost(scope, path, &merge);
}
