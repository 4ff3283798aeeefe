#include "guard_lists.h"

static int32_t share_list(hutch *h, const char *file, const struct json *list, const char *topic)
{
    bool lone = json_string(list);
    for (const struct json *item = lone ? list : json_first(list); item;
         item = lone ? NULL : item->next) {
        const char *name = json_string(item);
        if (!name || !*name || name[0] == '/' || text_after(name, ".."))
            return hutch_fail(h, "%s:%u:%u: give a path within the project", file, item->place.line,
                              item->place.column);
        hutch_share(h, topic, name);
    }
    return 0;
}

static int32_t share_preset(hutch *h, const char *file)
{
    struct json *preset = NULL;
    int32_t result = hutch_read_json(h, file, &preset);
    const struct json *lists = json_get(preset, "project");
    for (const char *const *kind = LIST("checked", "local", "listed"); result == 0 && *kind; kind++)
        result = share_list(h, file, json_get(lists, *kind), hutch_format(h, "guard-%s", *kind));
    if (result < 0)
        return result;
    return share_list(h, file, json_get(json_get(preset, "guard"), "project"), "guard-strict");
}

int32_t guard_lists_share(hutch *h)
{
    const char *folder = hutch_fact(h, "config");
    struct strings names = {0};
    if (hutch_enabled(h, "guard"))
        folder_list(hutch_arena(h), folder, &names);
    int32_t result = 0;
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (text_ends(names.items[i], ".json") && names.items[i][0] != '.')
            result = share_preset(h, path_join(hutch_arena(h), folder, names.items[i]));
    return result;
}
