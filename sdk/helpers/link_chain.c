#include "helpers/link_chain.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "helpers/path.h"

/* The kernel's own limit. */
enum { LINKS_MAX = 40 };

char *link_chain(struct arena *arena, const char *base, const char *path, struct strings *links)
{
    char *at = arena_strdup(arena, path[0] == '/' ? "/" : base);
    for (unsigned crossed = 0; *(path += strspn(path, "/"));) {
        const char *name = arena_copy(arena, path, strcspn(path, "/"));
        path += strlen(name);
        char target[PATH_MAX], *next = path_clean(arena, path_join(arena, at, name));
        ssize_t size = readlink(next, target, sizeof target);
        if (size < 0 && errno == ENOENT && !strstr(path, ".."))
            return path_clean(arena, path_join(arena, next, path));
        if (size <= 0) {
            at = next;
            continue;
        }
        if (++crossed > LINKS_MAX)
            return NULL;
        strings_add(arena, links, next);
        path = arena_printf(arena, "%.*s%s", (int)size, target, path);
        if (path[0] == '/')
            at = arena_strdup(arena, "/");
    }
    return at;
}
