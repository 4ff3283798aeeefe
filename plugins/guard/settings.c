/* Decides what of a git configuration that the sandbox wrote reaches the host. */
#include <fcntl.h>
#include <stdio.h>

#include "guard.h"
#include "merge.h"

enum { LOCK_TRIES = 100, LOCK_PAUSE_US = 10000, KEYS_SHOWN_MAX = 10, EVENTS_MAX = 200 };

/* A subsection may be a URL with a token in it. */
static const char *without_credential(struct arena *arena, const char *key)
{
    const char *scheme = strstr(key, "://"), *end = scheme ? strrchr(scheme, '@') : NULL;
    return end ? arena_printf(arena, "%.*s://***%s", (int)(scheme - key), key, end) : key;
}

/* Emits an event for each key, and returns them as a phrase. */
static const char *announce(struct guard *guard, struct arena *arena, const char *path,
                            const char *action, const struct strings *keys)
{
    auto_buffer struct buffer phrase = {0};
    for (size_t i = 0; i < keys->count && i < EVENTS_MAX; i++) {
        const char *key = without_credential(arena, keys->items[i]);
        emit(guard, path, action, key);
        if (i < KEYS_SHOWN_MAX)
            buffer_printf(&phrase, i > 0 ? ", %.100s" : "%.100s", key);
    }
    if (keys->count > KEYS_SHOWN_MAX)
        buffer_printf(&phrase, " and %zu more", keys->count - KEYS_SHOWN_MAX);
    return arena_strdup(arena, buffer_text(&phrase));
}

static void report_lost(struct guard *guard, struct arena *arena, const char *path,
                        const struct merge *merge)
{
    if (merge->dropped.count + merge->conflicts.count == 0)
        return;
    const char *where = aside_keep(guard, path, merge->changed, strlen(merge->changed));
    if (merge->dropped.count > 0)
        hutch_say(guard->h, HUTCH_WARNING,
                  "guard: dropped the change to %s in %s; to accept it, repeat it with `git "
                  "config` outside (%s)",
                  announce(guard, arena, path, "dropped", &merge->dropped), shown(guard, path),
                  where);
    if (merge->conflicts.count > 0)
        hutch_say(guard->h, HUTCH_WARNING,
                  "guard: kept the host's change to %s in %s over the sandbox's (%s)",
                  announce(guard, arena, path, "conflict", &merge->conflicts), shown(guard, path),
                  where);
}

/* A push that goes somewhere new runs nothing, but the user should know. */
static void report_redirected(struct guard *guard, struct arena *arena, const char *path,
                              const struct merge *merge)
{
    struct git_config base = {0};
    git_config_parse(arena, merge->base, strlen(merge->base), &base, NULL);
    struct git_config result = {0};
    git_config_parse(arena, merge->result, strlen(merge->result), &result, NULL);
    for (size_t i = 0; i < merge->kept.count && i < EVENTS_MAX; i++) {
        const char *key = merge->kept.items[i];
        if (git_config_get(&result, key) &&
            (text_ends(key, ".pushurl") || (text_ends(key, ".url") && git_config_get(&base, key))))
            hutch_say(guard->h, HUTCH_NOTE, "guard: %s in %s now leads elsewhere; check it",
                      without_credential(arena, key), shown(guard, path));
    }
}

/* A submodule's git folder may name the work tree whose `.git` points to it, by a plain path. */
static const char *allowed_work_tree(struct guard *guard, struct arena *arena, const char *path,
                                     const char *text)
{
    struct git_config config = {0};
    git_config_parse(arena, text, strlen(text), &config, NULL);
    const char *value = git_config_get(&config, "core.worktree"),
               *folder = path_parent(arena, path);
    if (!value)
        return NULL;
    const char *rest = value;
    while (text_after(rest, "../"))
        rest += 3;
    const char *top = path_clean(arena, value[0] == '/' ? value : path_join(arena, folder, value));
    const char *back = git_pointer_read(arena, path_join(arena, top, ".git"), "gitdir: ");
    bool plain = !strstr(rest, "..") && text_equal(top, path_real(arena, top));
    /* `git rm` leaves the setting behind. */
    bool removed = !path_exists(top) && strstr(folder, "/modules/");
    return plain && (text_equal(back, folder) || removed) && is_exposed(guard, top) ? value : NULL;
}

/* Fills the new file `draft`, and renames it over `name`, whose mode it takes. */
static int commit(int folder, int fd, const char *draft, const char *name, const char *text)
{
    struct stat status;
    bool had = fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
    int result = file_write_all(fd, text, strlen(text));
    if (result == 0 && (fchmod(fd, had ? status.st_mode & 0666 : 0600) < 0 || fsync(fd) < 0 ||
                        renameat(folder, draft, folder, name) < 0))
        result = -errno;
    if (result < 0)
        unlinkat(folder, draft, 0);
    return result;
}

static int create(int folder, const char *name)
{
    int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd < 0 ? -errno : fd;
}

/* Takes git's own lock, so that a `git config` on the host at this moment is not lost. */
static int merge_under_lock(struct guard *guard, struct arena *arena, const char *path,
                            struct merge *merge)
{
    auto_close int folder = aside_open_parent(guard, path, false);
    if (folder < 0)
        return folder;
    const char *lock = arena_printf(arena, "%s.lock", path_name(path));
    auto_close int fd = create(folder, lock);
    for (int tries = 0; fd == -EEXIST && tries < LOCK_TRIES; tries++) {
        usleep(LOCK_PAUSE_US);
        fd = create(folder, lock);
    }
    if (fd < 0)
        return fd;
    char *target = NULL;
    int result = aside_read(guard, arena, path, &target);
    merge->target = target;
    if (result == 0 && (result = merge_run(arena, merge)) == 0 && merge->kept.count > 0)
        return commit(folder, fd, lock, path_name(path), merge->result);
    unlinkat(folder, lock, 0);
    return result;
}

static int read_shadow(struct guard *guard, struct arena *arena, const char *path, char **text,
                       size_t *size)
{
    auto_close int fd = hutch_open_inside(guard->h, path);
    struct stat status;
    if (fd < 0)
        return fd;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return -EINVAL;
    return file_read_fd(arena, fd, GIT_CONFIG_MAX, text, size);
}

static const char *reason(int error)
{
    if (error == -EEXIST)
        return "its .lock file is in the way; remove that if no git is running";
    return error == -EBADMSG ? "git could not read it" : strerror(-error);
}

void settings_carry_back(struct guard *guard, const struct entry *shadow)
{
    auto_arena struct arena arena = {0};
    const char *path = shadow->path;
    char *text = NULL;
    size_t size = 0;
    int result = read_shadow(guard, &arena, path, &text, &size);
    if (guard->nested)
        settings_clean(guard, path, shadow->text);
    if (result == 0 && strlen(text) != size)
        result = -EBADMSG;
    /* It is absent too if the host removed the repository. */
    if (result == -ENOENT || (result == 0 && text_equal(text, shadow->text)))
        return;

    struct merge merge = {shadow->text, text, .result = ""};
    if (result == 0 && !is_exposed(guard, path))
        result = -EROFS;
    if (result == 0) {
        merge.work_tree = allowed_work_tree(guard, &arena, path, text);
        result = merge_under_lock(guard, &arena, path, &merge);
    }
    if (result < 0) {
        emit(guard, path, "dropped", NULL);
        hutch_say(guard->h, HUTCH_WARNING, "guard: dropped every change to %s: %s (%s)",
                  shown(guard, path), reason(result),
                  text ? aside_keep(guard, path, text, size) : "no copy was kept");
        return;
    }
    announce(guard, &arena, path, "kept", &merge.kept);
    report_redirected(guard, &arena, path, &merge);
    report_lost(guard, &arena, path, &merge);
}

/* This takes no lock: the sandbox could hold it for ever. */
static int overwrite(struct guard *guard, struct arena *arena, const char *path, const char *text)
{
    auto_close int folder = aside_open_parent(guard, path, true);
    const char *draft = arena_printf(arena, ".hutch-%s", hutch_fact(guard->h, "run"));
    auto_close int fd = folder < 0 ? folder : create(folder, draft);
    return fd < 0 ? fd : commit(folder, fd, draft, path_name(path), text);
}

void settings_clean(struct guard *guard, const char *path, const char *base)
{
    auto_arena struct arena arena = {0};
    char *text = NULL;
    int result = aside_read(guard, &arena, path, &text);
    struct merge merge = {base, text, base};
    if (result == 0) {
        merge.work_tree = allowed_work_tree(guard, &arena, path, text);
        result = merge_run(&arena, &merge);
    }
    if (result == 0 && merge.dropped.count == 0)
        return;
    if (result == 0 && overwrite(guard, &arena, path, merge.result) == 0) {
        report_lost(guard, &arena, path, &merge);
        return;
    }
    aside_move(guard, path);
    if (*base && path_exists(path_parent(&arena, path)) &&
        overwrite(guard, &arena, path, base) == 0) {
        emit(guard, path, "restored", NULL);
        hutch_say(guard->h, HUTCH_WARNING, "guard: restored %s", shown(guard, path));
    }
}
