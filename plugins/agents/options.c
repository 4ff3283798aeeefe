#include "options.h"

#include "helpers/glob.h"

const char *const *guard_exceptions(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    struct strings patterns = {0};
    for (const char *const *glob = hutch_option(h, "guard-except"); glob && *glob; glob++)
        if (**glob)
            strings_add(arena, &patterns,
                        path_expand(arena, *glob, glob_quote(arena, hutch_fact(h, "home")),
                                    glob_quote(arena, hutch_fact(h, "project"))));
    return strings_list(&patterns);
}

bool guard_excepts(hutch *h, const char *path)
{
    struct arena *arena = hutch_arena(h);
    for (const char *const *glob = guard_exceptions(h); *glob; glob++) {
        const char *pattern = path_join(arena, *glob, "**");
        if (glob_match(pattern, path) || glob_match(pattern, path_real(arena, path)))
            return true;
    }
    return !hutch_enabled(h, "guard");
}

bool guard_is_strict(hutch *h)
{
    return hutch_enabled(h, "guard-strict") || list_has(hutch_facts(h, "enforced"), "guard") ||
           option_is_forbidden(h, "no-guard");
}

bool option_is_forbidden(hutch *h, const char *option)
{
    return list_has(hutch_facts(h, "forbidden"), option);
}

const char *option_entry(hutch *h, const char *option, const char *name)
{
    const char *value = NULL;
    for (const char *const *entry = hutch_option(h, option); entry && *entry; entry++) {
        const char *rest = text_after(*entry, name);
        if (rest && (!*rest || *rest == '='))
            value = rest + (*rest == '=');
    }
    return value;
}
