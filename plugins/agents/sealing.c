#include "sealing.h"

#include "common/dotted.h"
#include "options.h"

static void move_paths(const struct setup *setup, struct json *credential, const char *key)
{
    struct json *value = json_get(credential, key);
    for (struct json *path = json_string(value) ? value : json_first(value); path && path->text;
         path = path == value ? NULL : path->next) {
        path->text = preset_path(setup->h, setup->preset, path->text);
        path->length = strlen(path->text);
    }
}

static void share_credential(const struct grants *grants, const struct json *described,
                             const struct folders *folders)
{
    const struct setup *setup = grants->setup;
    hutch *h = setup->h;
    struct arena *arena = hutch_arena(h);
    struct json *credential = value_copy(arena, described);
    for (const char *const *key = LIST("file", "lock-folders", "lock-files"); *key; key++)
        move_paths(setup, credential, *key);
    const char *file = preset_text(credential, "file");
    if (file && !json_get(credential, "variable"))
        dotted_set(arena, credential, "copy", folders_private(folders, file));
    struct strings hosts = {0};
    for (const char *const *host = preset_list(h, credential, "hosts"); *host; host++)
        strings_add(arena, &hosts, *host);
    for (size_t i = 0; i < grants->providers.count; i++)
        strings_add(arena, &hosts, grants->providers.items[i]);
    dotted_set_list(arena, credential, "hosts", strings_list(&hosts));
    dotted_set(
        arena, credential, "missing",
        hutch_format(h, "%s has no key or login; log in outside hutch first", setup->preset->name));
    hutch_share(h, "seal", dotted_write(arena, credential));
}

/* The key of a user's own provider or server goes to that host alone. */
static void share_variable(const struct grants *grants, const struct need *need)
{
    hutch *h = grants->setup->h;
    struct arena *arena = hutch_arena(h);
    struct json *credential = dotted_object(arena);
    dotted_set(arena, credential, "name", need->value);
    dotted_set(arena, credential, "variable", need->value);
    dotted_set_list(arena, credential, "hosts",
                    need->url ? LIST(need->url) : strings_list(&grants->providers));
    if (hutch_getenv(need->value) && !option_is_forbidden(h, "env") && (need->url || !need->origin))
        hutch_share(h, "seal", dotted_write(arena, credential));
}

void sealing_plan(const struct grants *grants, const struct needs *needs,
                  const struct folders *folders)
{
    const struct setup *setup = grants->setup;
    hutch *h = setup->h;
    const struct json *credentials = json_get(setup->preset->root, "seal");
    const char *why = !credentials ? "its preset does not describe its login"
                      : !folders
                          ? "it shares the host's own state, by --no-guard, --guard-except or "
                            "a version 1 preset"
                          : NULL;
    if (setup->has_state && why) {
        hutch_share(h, "unsealed",
                    hutch_format(h, "%s: %s; or use --no-agent-state with --secret",
                                 setup->preset->name, why));
        return;
    }
    JSON_EACH (credential, setup->has_state ? credentials : NULL)
        share_credential(grants, credential, folders);
    for (size_t i = 0; setup->has_state && i < needs->count; i++)
        if (needs->items[i].kind == NEED_VARIABLE)
            share_variable(grants, &needs->items[i]);
    hutch_share(h, "sealed", "agents");
}
