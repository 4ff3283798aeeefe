#include "helpers/links.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "helpers/cleanup.h"
#include "helpers/open.h"
#include "helpers/path.h"

enum { LINKS_MAX = 40 };

char *links_follow(struct arena *arena, const char *path, bool last, link_reader *read,
                   const void *context, struct strings *links)
{
    char *done = arena_strdup(arena, "/");
    for (int followed = 0; *(path += strspn(path, "/"));) {
        const char *name = arena_copy(arena, path, strcspn(path, "/"));
        path += strlen(name);
        if (text_equal(name, ".") || text_equal(name, "..")) {
            done = name[1] ? path_parent(arena, done) : done;
            continue;
        }
        char *next = path_join(arena, done, name);
        bool follow = (last || path[strspn(path, "/")]) && followed < LINKS_MAX;
        const char *text = follow ? read(arena, next, context) : NULL;
        if (!text) {
            done = next;
            continue;
        }
        followed++;
        if (links)
            strings_add(arena, links, next);
        path = arena_printf(arena, "%s%s", text, path);
        done[1] = text[0] == '/' ? '\0' : done[1];
    }
    return done;
}

char *host_link_text(struct arena *arena, const char *path)
{
    char text[PATH_MAX];
    ssize_t length = readlink(path, text, sizeof text);
    return length < 0 ? NULL : arena_copy(arena, text, (size_t)length);
}

static const char *link_on_host(struct arena *arena, const char *path, const void *context)
{
    (void)context;
    return host_link_text(arena, path);
}

char *host_resolve(struct arena *arena, const char *path, struct strings *links)
{
    /* Most paths hold no link, which one call can tell. */
    auto_close int fd = open_real(path, O_PATH);
    if (fd >= 0 || (errno == ENOENT && !strstr(path, "/..")))
        return path_clean(arena, path);
    return links_follow(arena, path, true, link_on_host, NULL, links);
}

char *link_chain(struct arena *arena, const char *base, const char *path, struct strings *links)
{
    size_t before = links->count;
    char *real = host_resolve(arena, path[0] == '/' ? path : path_join(arena, base, path), links);
    return links->count - before < LINKS_MAX ? real : NULL;
}
