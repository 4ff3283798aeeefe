/* Measures what is to be saved, and finds the files in it that the host may run. */
#include <fcntl.h>
#include <sys/stat.h>

#include "common/tree.h"
#include "helpers/glob.h"
#include "rescue.h"

enum { DEPTH_MAX = 256, BLOCK = 512, NAME_COST = 4096, GUARDED_MAX = 1000 };

struct surveyor {
    struct arena *arena;
    const char *const *patterns;
    uint64_t limit;
    struct survey *survey;
    dev_t device; /* of the private files */
};

/* Those of the parent, and as absolute globs the patterns that may begin with this name. */
static struct strings globs_at(const struct surveyor *surveyor, struct arena *arena,
                               const char *path, const struct strings *inherited)
{
    struct strings globs = {0};
    for (size_t i = 0; i < inherited->count; i++)
        strings_add(arena, &globs, inherited->items[i]);
    const char *name = path_name(path);
    for (const char *const *pattern = surveyor->patterns; *pattern; pattern++)
        if ((**pattern == *name || strchr("*?[\\", **pattern)) &&
            glob_match(arena_copy(arena, *pattern, strcspn(*pattern, "/")), name))
            strings_add(arena, &globs,
                        arena_printf(arena, "%s/%s/**", glob_quote(arena, path_parent(arena, path)),
                                     *pattern));
    return globs;
}

static void note_if_guarded(const struct surveyor *surveyor, const char *path,
                            const struct strings *globs)
{
    struct strings *guarded = &surveyor->survey->guarded;
    for (size_t i = 0; i < globs->count && guarded->count < GUARDED_MAX; i++)
        if (glob_match(globs->items[i], path) && !text_ends(path, ".sample")) {
            strings_add(surveyor->arena, guarded, arena_strdup(surveyor->arena, path));
            return;
        }
}

static void visit(const struct surveyor *surveyor, int folder, const char *path,
                  const struct strings *inherited, unsigned depth)
{
    struct survey *survey = surveyor->survey;
    struct stat status;
    if (fstatat(folder, path_name(path), &status, AT_SYMLINK_NOFOLLOW) < 0)
        return;
    /* One unreadable file would cost the whole folder. */
    mode_t needed = S_ISDIR(status.st_mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    if ((status.st_mode & needed) != needed && status.st_dev == surveyor->device &&
        fchmodat(folder, path_name(path), (status.st_mode & ACCESSPERMS) | needed, 0) < 0)
        survey->files++; /* saving it will fail, and say why */
    survey->size += status.st_blocks ? (uint64_t)status.st_blocks * BLOCK : NAME_COST;
    auto_arena struct arena scratch = {0};
    struct strings globs = globs_at(surveyor, &scratch, path, inherited), names = {0};
    auto_close int below = S_ISDIR(status.st_mode) && depth < DEPTH_MAX
                               ? tree_open(folder, path_name(path), O_DIRECTORY)
                               : -1;
    if (below < 0) {
        survey->files++;
        note_if_guarded(surveyor, path, &globs);
        return;
    }
    tree_names(&scratch, below, &names);
    for (size_t i = 0; i < names.count && survey->size <= surveyor->limit; i++)
        visit(surveyor, below, path_join(&scratch, path, names.items[i]), &globs, depth + 1);
}

/* A pattern may begin above what is saved, as when a file is new in a folder that the host has. */
static struct strings globs_above(const struct surveyor *surveyor, const char *path)
{
    const char *parent = path_parent(surveyor->arena, path);
    if (text_equal(parent, "/"))
        return (struct strings){0};
    struct strings inherited = globs_above(surveyor, parent);
    return globs_at(surveyor, surveyor->arena, parent, &inherited);
}

void survey_take(hutch *h, int folder, const char *path, const char *const *patterns,
                 uint64_t limit, struct survey *survey)
{
    struct stat status = {0};
    fstat(folder, &status);
    struct surveyor surveyor = {hutch_arena(h), patterns, limit, survey, status.st_dev};
    struct strings inherited = globs_above(&surveyor, path);
    visit(&surveyor, folder, path, &inherited, 0);
}
