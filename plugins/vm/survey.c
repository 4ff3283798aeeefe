#include "survey.h"

#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

/* The machine has 24 places for devices, and the port and the network take two. */
enum { SHARES_MAX = 22 };

/* How the names of hutch's own folders start. */
#define HUTCH_FOLDERS "/run/hutch"

static const char *const left_out[] = {"/proc", "/sys", "/dev", VM_FOLDER, NULL};

void survey_add(struct survey *survey, enum step kind, const char *first, const char *second)
{
    buffer_add(&survey->steps, &(char){(char)kind}, 1);
    buffer_add(&survey->steps, first, strlen(first) + 1);
    buffer_add(&survey->steps, second, strlen(second) + 1);
}

static struct statx look_at(const char *path)
{
    struct statx status = {0};
    statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_TYPE | STATX_MODE | STATX_MNT_ID, &status);
    return status;
}

static const char *top_of(struct arena *arena, const char *path)
{
    return arena_copy(arena, path, 1 + strcspn(path + 1, "/"));
}

/* Every socket that the sandbox was given is a mount point. */
static int read_mounts(struct survey *survey)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return -errno;
    struct mntent mount;
    char line[4 * PATH_MAX];
    while (getmntent_r(table, &mount, line, sizeof line)) {
        const char *path = arena_strdup(survey->arena, mount.mnt_dir);
        if (hasmntopt(&mount, "rw"))
            strings_add(survey->arena, &survey->writable, path);
        if (S_ISSOCK(look_at(path).stx_mode) && !list_has(strings_list(&survey->sockets), path))
            strings_add(survey->arena, &survey->sockets, path);
    }
    endmntent(table);
    return 0;
}

static void show(struct survey *survey, const char *path)
{
    const char *top = top_of(survey->arena, path);
    if (!list_has(strings_list(&survey->shares), top)) {
        bool fixed = !path_within(path_real(survey->arena, "/proc/self/cwd"), top);
        for (size_t i = 0; i < survey->writable.count; i++)
            fixed = fixed && !path_within(survey->writable.items[i], top);
        survey_add(survey, fixed ? STEP_FIXED_SHARE : STEP_SHARE, top,
                   arena_printf(survey->arena, "%zu", survey->shares.count));
        strings_add(survey->arena, &survey->shares, top);
    }
    survey_add(survey, STEP_SHOW, path, "");
}

static void add_link(struct survey *survey, const char *path)
{
    char text[PATH_MAX] = "";
    if (readlink(path, text, sizeof text - 1) > 0)
        survey_add(survey, STEP_LINK, path, text);
}

/* The host reads back what is written in hutch's folders, and beside the project. */
static bool is_read_back(const struct survey *survey, const char *folder)
{
    return text_after(folder, HUTCH_FOLDERS) ||
           path_within(path_real(survey->arena, "/proc/self/cwd"), folder);
}

/* What plugins have put in a scratch folder, and a project that lies there. */
static void add_contents(struct survey *survey, const char *folder, uint64_t mount)
{
    struct strings names = {0};
    folder_list(survey->arena, folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(survey->arena, folder, names.items[i]);
        struct statx status = look_at(path);
        if (S_ISLNK(status.stx_mode)) {
            add_link(survey, path);
        } else if (S_ISDIR(status.stx_mode) && status.stx_mnt_id == mount &&
                   !is_read_back(survey, path)) {
            survey_add(survey, STEP_FOLDER, path, "");
            add_contents(survey, path, mount);
        } else if (!S_ISSOCK(status.stx_mode)) {
            show(survey, path);
        }
    }
}

/* A share cannot carry the sockets and FIFOs that programs make in these. */
static bool add_if_scratch(struct survey *survey, const char *path)
{
    struct statx status = look_at(path), root = look_at("/");
    struct statvfs space;
    if (!list_has(LIST("/run", "/tmp", "/var/tmp"), path) || statvfs(path, &space) < 0 ||
        status.stx_dev_major != root.stx_dev_major || status.stx_dev_minor != root.stx_dev_minor)
        return false;
    survey_add(survey, STEP_SCRATCH, path,
               arena_printf(survey->arena, "mode=%o,nr_blocks=%ju", status.stx_mode & ALLPERMS,
                            (uintmax_t)space.f_blocks));
    add_contents(survey, path, status.stx_mnt_id);
    return true;
}

const char *survey_tree(struct survey *survey)
{
    struct arena *arena = survey->arena;
    struct strings names = {0};
    if (read_mounts(survey) < 0 || folder_list(arena, "/", &names) < 0)
        return "the sandbox's tree cannot be read";
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, "/", names.items[i]);
        mode_t mode = look_at(path).stx_mode;
        if (S_ISLNK(mode))
            add_link(survey, path);
        else if (!S_ISDIR(mode))
            return arena_printf(arena, "%s cannot be shared; map it into a folder", path);
        else if (!list_has(left_out, path) && !add_if_scratch(survey, path))
            show(survey, path);
    }
    add_if_scratch(survey, "/var/tmp");
    for (size_t i = 0; i < survey->sockets.count; i++)
        survey_add(survey, STEP_SOCKET, survey->sockets.items[i], "");
    if (survey->shares.count > SHARES_MAX)
        return arena_printf(arena, "/ has more than %d folders inside; map fewer", SHARES_MAX);
    return NULL;
}
