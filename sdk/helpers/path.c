#include "helpers/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

char *path_join(struct arena *arena, const char *folder, const char *name)
{
    size_t length = strlen(folder);
    char *joined = arena_alloc(arena, length + strlen(name) + 2);
    char *end = stpcpy(joined, folder);
    if (*name && length > 0 && end[-1] != '/')
        *end++ = '/';
    stpcpy(end, name);
    return joined;
}

char *path_clean(struct arena *arena, const char *path)
{
    char *clean = arena_alloc(arena, strlen(path) + 2);
    size_t used = 0;
    while (*(path += strspn(path, "/"))) {
        size_t length = strcspn(path, "/");
        if (length == 2 && path[0] == '.' && path[1] == '.') {
            while (used > 0 && clean[--used] != '/')
                ;
        } else if (length != 1 || path[0] != '.') {
            clean[used++] = '/';
            memcpy(clean + used, path, length);
            used += length;
        }
        path += length;
    }
    if (used == 0)
        clean[used++] = '/';
    clean[used] = '\0';
    return clean;
}

char *path_expand(struct arena *arena, const char *path, const char *home, const char *base)
{
    if (path[0] == '~' && (path[1] == '\0' || path[1] == '/'))
        return path_clean(arena, path_join(arena, home, path + 1));
    return path_clean(arena, path[0] == '/' ? path : path_join(arena, base, path));
}

char *path_parent(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    if (!slash)
        return arena_strdup(arena, ".");
    return arena_copy(arena, path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *path_within(const char *path, const char *folder)
{
    size_t length = strcmp(folder, "/") == 0 ? 0 : strlen(folder);
    if (strncmp(path, folder, length) != 0)
        return NULL;
    if (path[length] == '/')
        return path + length + 1;
    return path[length] == '\0' ? path + length : NULL;
}

char *path_real(struct arena *arena, const char *path)
{
    char real[PATH_MAX];
    if (realpath(path, real))
        return arena_strdup(arena, real);
    char *head = arena_strdup(arena, path);
    for (char *slash = strrchr(head, '/'); slash && slash != head; slash = strrchr(head, '/')) {
        *slash = '\0';
        if (realpath(head, real))
            return path_clean(arena, path_join(arena, real, path + (slash - head)));
    }
    return path_clean(arena, path);
}

bool path_exists(const char *path)
{
    return path && access(path, F_OK) == 0;
}

bool path_is_folder(const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
