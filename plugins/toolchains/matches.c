#include "matches.h"

#include <fnmatch.h>
#include <glob.h>

#include "helpers/glob.h"

enum { SAMPLE_SIZE = 8, SAMPLE_NAMES_MAX = 512 };

struct strings matches_below(hutch *h, const char *folder, const char *pattern)
{
    struct arena *arena = hutch_arena(h);
    __attribute__((cleanup(globfree))) glob_t found = {0};
    glob(path_join(arena, glob_quote(arena, folder), pattern), 0, NULL, &found);
    struct strings paths = {0};
    for (size_t i = 0; i < found.gl_pathc; i++)
        strings_add(arena, &paths, path_clean(arena, found.gl_pathv[i]));
    return paths;
}

struct sample {
    struct arena *arena;
    struct strings paths;
    unsigned names_left;
};

static void collect(struct sample *sample, const char *folder, const char *const *parts)
{
    for (; *parts && !glob_is_pattern(*parts); parts++)
        folder = path_join(sample->arena, folder, *parts);
    if (!*parts) {
        strings_add(sample->arena, &sample->paths, folder);
        return;
    }
    auto_closedir DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && sample->paths.count < SAMPLE_SIZE &&
                                     sample->names_left > 0 && (entry = readdir(listing));) {
        sample->names_left--;
        if (fnmatch(*parts, entry->d_name, FNM_PERIOD) == 0)
            collect(sample, path_join(sample->arena, folder, entry->d_name), parts + 1);
    }
}

struct strings matches_sample(hutch *h, const char *folder, const char *pattern)
{
    struct sample sample = {hutch_arena(h), .names_left = SAMPLE_NAMES_MAX};
    struct strings parts = text_split(sample.arena, pattern, "/");
    collect(&sample, folder, strings_list(&parts));
    return sample.paths;
}
