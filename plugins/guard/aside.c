/* Sets files aside. Nothing is deleted, and no link is followed. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/random.h>

#include "guard.h"
#include "helpers/git_config.h"

enum { WHILE_RUNNING_MAX = 500 };

const char *shown(const struct guard *guard, const char *path)
{
    const char *relative = path_within(path, guard->project);
    return relative && *relative ? relative : path;
}

void emit(const struct guard *guard, const char *path, const char *action, const char *key)
{
    auto_buffer struct buffer fields = {0};
    buffer_add_text(&fields, "{\"path\":");
    buffer_add_json(&fields, path);
    buffer_printf(&fields, ",\"action\":\"%s\"", action);
    if (key) {
        buffer_add_text(&fields, ",\"key\":");
        buffer_add_json(&fields, key);
    }
    buffer_add_text(&fields, "}");
    hutch_emit(guard->h, "guard", buffer_text(&fields));
}

static const char *for_shell(struct arena *arena, const char *path)
{
    auto_buffer struct buffer quoted = {0};
    for (; *path; path++)
        buffer_add(&quoted, *path == '\'' ? "'\\''" : path, *path == '\'' ? 4 : 1);
    return arena_printf(arena, "'%s'", buffer_text(&quoted));
}

/* The sandbox is the folder's owner too, and may have locked it. */
static void unlock(struct guard *guard, int folder, const char *path, mode_t needed)
{
    struct stat status;
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", folder);
    if (fstat(folder, &status) == 0 && (status.st_mode & needed) != needed &&
        is_fresh(guard, &status) && is_exposed(guard, path))
        chmod(name, (status.st_mode & 07777) | needed);
}

/* Opens the folders on the way to `path`. Where it fails, `path` is cut after that name, and
 * `folder` is the one that holds it. */
static int descend(struct guard *guard, char *path, int *folder)
{
    *folder = open("/", O_PATH | O_CLOEXEC);
    if (*folder < 0)
        return -errno;
    for (char *name = path + 1, *slash; (slash = strchr(name, '/')); name = slash + 1) {
        *slash = '\0';
        int next = openat(*folder, name, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
        if (next < 0)
            return -errno;
        close_fd(folder);
        *folder = next;
        unlock(guard, next, path, strchr(slash + 1, '/') ? S_IXUSR : S_IRWXU);
        *slash = '/';
    }
    return 0;
}

int aside_open_parent(struct guard *guard, const char *path, bool make)
{
    auto_arena struct arena scratch = {0};
    for (size_t tries = 0;; tries++) {
        char *reached = arena_strdup(&scratch, path);
        auto_close int folder = -1;
        int result = descend(guard, reached, &folder);
        if (result == 0)
            return take_fd(&folder);
        if (!make || tries > strlen(path) || !is_exposed(guard, reached))
            return result;
        if (result == -ENOTDIR)
            aside_move(guard, reached);
        if (mkdirat(folder, path_name(reached), 0777) < 0)
            return -errno;
    }
}

bool aside_find(struct guard *guard, const char *path, struct stat *status)
{
    if (lstat(path, status) == 0)
        return true;
    auto_close int folder = errno == EACCES ? aside_open_parent(guard, path, false) : -1;
    return folder >= 0 && lstat(path, status) == 0;
}

void aside_list(struct guard *guard, struct arena *arena, const char *folder, struct strings *names)
{
    if (folder_list(arena, folder, names) != -EACCES || !guard->ran)
        return;
    close_fd(&(int){aside_open_parent(guard, path_join(arena, folder, "."), false)});
    folder_list(arena, folder, names);
}

int aside_read(struct guard *guard, struct arena *arena, const char *path, char **text)
{
    auto_close int folder = aside_open_parent(guard, path, false);
    if (folder < 0)
        return folder;
    const char *reached = arena_printf(arena, "/proc/self/fd/%d/%s", folder, path_name(path));
    size_t size = 0;
    int result = file_read(arena, reached, O_NOFOLLOW, GIT_CONFIG_MAX, text, &size);
    return result == 0 && strlen(*text) != size ? -EBADMSG : result;
}

static const char *store(const struct guard *guard, struct arena *arena)
{
    return path_join(arena, hutch_fact(guard->h, "state"), hutch_fact(guard->h, "run"));
}

static const char *next_place(struct guard *guard, struct arena *arena, const char *path)
{
    const char *folder = store(guard, arena);
    folder_make(folder);
    if (!guard->finishing && ++guard->aside_while_running == WHILE_RUNNING_MAX) {
        hutch_fail(guard->h,
                   "guard: stopping, as %s keeps coming back; if you want it, give it to "
                   "--guard-except",
                   shown(guard, path));
        guard->failed = true;
    }
    return arena_printf(arena, "%s/%zu-%.200s", folder, ++guard->aside_count, path_name(path));
}

/* Returns where it went, or NULL with errno set. */
static const char *rename_away(struct guard *guard, struct arena *arena, int folder,
                               const char *path)
{
    const char *name = path_name(path), *place = next_place(guard, arena, path);
    if (renameat(folder, name, AT_FDCWD, place) == 0)
        return place;
    /* It cannot leave its file system. The new name is one that the sandbox cannot have taken. */
    uint64_t suffix = 0;
    if (getrandom(&suffix, sizeof suffix, 0) < 0)
        return NULL;
    const char *beside =
        arena_printf(arena, "%.200s.set-aside-%llx", name, (unsigned long long)suffix);
    if (renameat(folder, name, folder, beside) < 0)
        return NULL;
    return path_join(arena, path_parent(arena, path), beside);
}

static void give_up(struct guard *guard, const char *path, int error)
{
    hutch_fail(guard->h, "guard: cannot set %s aside: %s; remove it before the host runs it", path,
               strerror(error));
    guard->failed = true;
    emit(guard, path, "failed", NULL);
}

void aside_move(struct guard *guard, const char *path)
{
    auto_arena struct arena arena = {0};
    char *reached = arena_strdup(&arena, path);
    auto_close int folder = -1;
    struct stat status;
    int result = descend(guard, reached, &folder);
    if (result == -EMFILE || result == -ENFILE || result == -ENOMEM) {
        give_up(guard, path, -result);
        return;
    }
    if (fstatat(folder, path_name(reached), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        (!text_equal(reached, path) && S_ISDIR(status.st_mode)) || !is_exposed(guard, reached))
        return;
    unlock(guard, folder, path_parent(&arena, reached), S_IRWXU);
    const char *place = rename_away(guard, &arena, folder, reached);
    if (!place && errno == ENOENT)
        return;
    if (!place) {
        give_up(guard, reached, errno);
        return;
    }
    hutch_say(guard->h, HUTCH_WARNING,
              "guard: set %s aside, as the host would run it; to accept it after the run: mv "
              "-T %s %s",
              shown(guard, reached), for_shell(&arena, place), for_shell(&arena, reached));
    emit(guard, reached, "moved", NULL);
}

const char *aside_keep(struct guard *guard, const char *path, const char *bytes, size_t size)
{
    const char *place = next_place(guard, guard->arena, path);
    int result = file_replace(place, bytes, size, 0600);
    return result < 0 ? hutch_format(guard->h, "no copy was kept: %s", strerror(-result))
                      : hutch_format(guard->h, "the sandbox's version is %s", place);
}

/* A full-screen program will have drawn over the lines that came while it ran. */
void aside_sum_up(const struct guard *guard)
{
    if (guard->aside_while_running > 0 && isatty(STDERR_FILENO))
        hutch_say(guard->h, HUTCH_NOTE, "guard: what was set aside during this run is in %s",
                  store(guard, guard->arena));
}
