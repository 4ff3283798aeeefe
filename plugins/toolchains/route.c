#include "route.h"

#include <limits.h>
#include <sys/stat.h>

#include "helpers/links.h"

static bool is_untrusted(hutch *h, const char *real)
{
    return path_within(real, hutch_fact(h, "project")) || hutch_access(h, real) > HUTCH_READABLE;
}

static int pass_link(hutch *h, struct route *route, const char *link)
{
    struct arena *arena = hutch_arena(h);
    const char *folder = path_parent(arena, link);
    if (is_untrusted(h, folder))
        return -EXDEV;
    char bytes[PATH_MAX];
    ssize_t length = readlink(link, bytes, sizeof bytes);
    if (length <= 0)
        return -ENOENT;
    const char *body = arena_copy(arena, bytes, (size_t)length);
    strings_add(arena, &route->bodies, body);
    strings_add(arena, &route->names,
                path_clean(arena, body[0] == '/' ? body : path_join(arena, folder, body)));
    return 0;
}

int route_follow(hutch *h, const char *path, struct route *route)
{
    struct arena *arena = hutch_arena(h);
    struct stat status;
    if (stat(path, &status) < 0)
        return -ENOENT;
    *route = (struct route){.mode = status.st_mode};
    route->real = link_chain(arena, hutch_fact(h, "home"), path, &route->links);
    if (!route->real)
        return -ELOOP;
    strings_add(arena, &route->names, path_clean(arena, path));
    strings_add(arena, &route->names, route->real);
    for (size_t i = 0; i < route->links.count; i++) {
        int result = pass_link(h, route, route->links.items[i]);
        if (result < 0)
            return result;
    }
    return is_untrusted(h, route->real) ? -EXDEV : 0;
}

bool route_holds_home(hutch *h, const char *path)
{
    const char *spelt = hutch_getenv("HOME");
    return path_within(hutch_fact(h, "home"), path) || (spelt && path_within(spelt, path));
}

void route_link(hutch *h, const struct route *route)
{
    for (size_t i = 0; i < route->links.count; i++) {
        const char *link = route->links.items[i], *folder = path_parent(hutch_arena(h), link);
        /* The host makes the top-level links, and those on the way to the home folder. */
        if (!text_equal(folder, "/") && !route_holds_home(h, link) &&
            hutch_access(h, folder) == HUTCH_HIDDEN)
            hutch_link(h, link, route->bodies.items[i]);
    }
}

bool route_show(hutch *h, const char *path)
{
    struct route route;
    if (route_follow(h, path, &route) < 0 || route_holds_home(h, route.real) ||
        !(S_ISDIR(route.mode) || S_ISREG(route.mode)))
        return false;
    if (hutch_access(h, route.real) == HUTCH_HIDDEN &&
        hutch_bind(h, route.real, NULL, HUTCH_OPTIONAL) < 0)
        return false;
    route_link(h, &route);
    return true;
}
