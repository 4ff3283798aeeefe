#include "view.h"

#include "helpers/links.h"

struct writable {
    const char *source;
    struct strings hidden; /* the host paths in it that another mount stands on */
};

static const char *member(const struct json *mount, const char *key)
{
    return json_string(json_get(mount, key));
}

static void add_bind(struct view *view, const struct json *mounts, const struct json *mount)
{
    struct arena *arena = &view->arena;
    struct writable *bind = ARENA_PUSH(arena, view->binds, view->count);
    bind->source = member(mount, "source");
    JSON_EACH (other, mounts) {
        const char *rest = path_within(member(other, "target"), member(mount, "target"));
        if (rest && *rest && !text_equal(member(other, "kind"), "link"))
            strings_add(arena, &bind->hidden, path_join(arena, bind->source, rest));
    }
}

void view_take(hutch *h, struct view *view)
{
    arena_free(&view->arena);
    *view = (struct view){.masked = hutch_guarded(h, HUTCH_MASK),
                          .denied = hutch_guarded(h, HUTCH_DENY)};
    const char *text = hutch_fact(h, "plan");
    const struct json *mounts =
        json_get(json_parse(&view->arena, text, strlen(text), &(struct json_error){0}), "mounts");
    JSON_EACH (mount, mounts)
        if (text_equal(member(mount, "kind"), "bind") && json_true(json_get(mount, "write")))
            add_bind(view, mounts, mount);
}

static bool shows(const struct writable *bind, const char *path)
{
    for (size_t i = 0; i < bind->hidden.count; i++)
        if (path_within(path, bind->hidden.items[i]))
            return false;
    return path_within(path, bind->source) != NULL;
}

bool view_is_writable(const struct view *view, const char *path)
{
    auto_arena struct arena scratch = {0};
    const char *real = host_resolve(&scratch, path, NULL);
    for (size_t i = 0; i < view->count; i++)
        if (shows(&view->binds[i], real))
            return true;
    return false;
}
