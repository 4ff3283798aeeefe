#include "route.h"

#include "helpers/links.h"

int route_trace(hutch *h, const char *path, struct route *route)
{
    struct arena *arena = hutch_arena(h);
    *route = (struct route){0};
    if (stat(path, &route->status) < 0)
        return -ENOENT;
    route->real = link_chain(arena, hutch_fact(h, "home"), path, &route->links);
    if (!route->real)
        return -ELOOP;
    strings_add(arena, &route->names, path_clean(arena, path));
    strings_add(arena, &route->names, route->real);
    for (size_t i = 0; i < route->links.count; i++) {
        const char *link = route->links.items[i], *body = host_link_text(arena, link);
        if (!body)
            return -ENOENT;
        const char *next = body[0] == '/' ? body : path_join(arena, path_parent(arena, link), body);
        strings_add(arena, &route->bodies, body);
        strings_add(arena, &route->names, path_clean(arena, next));
    }
    return 0;
}

int route_follow(hutch *h, const char *path, struct route *route)
{
    int result = route_trace(h, path, route);
    return result == 0 && hutch_steered(h, path) ? -EXDEV : result;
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

bool route_show_followed(hutch *h, const struct route *route)
{
    mode_t mode = route->status.st_mode;
    if (route_holds_home(h, route->real) || !(S_ISDIR(mode) || S_ISREG(mode)))
        return false;
    if (hutch_access(h, route->real) == HUTCH_HIDDEN &&
        hutch_bind(h, route->real, NULL, HUTCH_OPTIONAL) < 0)
        return false;
    route_link(h, route);
    return true;
}

bool route_show(hutch *h, const char *path)
{
    struct route route;
    return route_follow(h, path, &route) == 0 && route_show_followed(h, &route);
}

bool route_is_program(const struct route *route)
{
    return S_ISREG(route->status.st_mode) && route->status.st_mode & 0111;
}
