#include "additions.h"

#include "options.h"

enum { WRITABLE_NAMED_MAX = 6 };

#define OWN_FOLDER "/run/hutch-agents"

/* A settings file whose inside version is hutch's to shape, or NULL. */
static struct merged *shapeable(const struct setup *setup, const char *path)
{
    struct merged *file = setup_file(setup, path);
    if (!file || setup->has_state)
        return file && file->private ? file : NULL;
    return hutch_access(setup->h, path) == HUTCH_HIDDEN ? file : NULL;
}

static void add(hutch *h, struct merged *file, struct addition addition)
{
    *ARENA_PUSH(hutch_arena(h), file->view.additions, file->view.addition_count) = addition;
}

static const char *writable_places(hutch *h)
{
    const char *project = hutch_fact(h, "project"), *home = hutch_fact(h, "home");
    struct strings places = {0};
    if (hutch_access(h, project) >= HUTCH_COPY)
        strings_add(hutch_arena(h), &places, project);
    for (const char *const *path = hutch_facts(h, "writable"); *path; path++) {
        const char *in_home = path_within(*path, home);
        bool is_plumbing = text_after(*path, "/dev/") || (in_home && *in_home == '.') ||
                           list_has(hutch_facts(h, "guard-private"), *path);
        if (!is_plumbing && !path_within(*path, project) && places.count < WRITABLE_NAMED_MAX)
            strings_add(hutch_arena(h), &places, *path);
    }
    return places.count ? text_join(hutch_arena(h), places.items, ", ") : "nothing of the user's";
}

static const char *note_text(hutch *h)
{
    const char *ask =
        hutch_enabled(h, "lockdown")
            ? "Tell the user what you lack."
            : "Ask the user to run, in another terminal, `hutch allow HOST`, `hutch "
              "allow --map PATH`, `--rw-map PATH`, `--publish PORT` or `--forward PORT`.";
    return hutch_format(
        h,
        "You run inside hutch, a sandbox.\n"
        "- You can write: %s. /tmp is private, and most else that you write is gone at exit.\n"
        "- The user's other files, their other secrets and hosts that nobody allowed may be out of "
        "reach.\n"
        "- /run/hutch/README says what is open and what was refused so far.\n"
        "- Do not work around a refusal. %s\n",
        writable_places(h), ask);
}

/* The host's own file of that name, with the note under a key. */
static bool tell_in_copy(const struct setup *setup, const char *path, struct addition note)
{
    const struct store *store = setup->store;
    struct document document = document_empty(path);
    const char *why =
        document_read(store->editor.arena, path_real(store->editor.arena, path), &document);
    struct json *tree = why ? NULL : document_parse(&store->editor, &document, &why);
    if (!tree)
        return false;
    struct changes changes =
        view_changes(store, &(struct view){.additions = &note, .addition_count = 1}, tree);
    return !document_edit(&store->editor, &document, tree, &changes) &&
           hutch_text_file(setup->h, path, document.text, 0) == 0;
}

/* No way may leave a file, not even an empty one to mount on, in a folder of the host's. */
static bool tell(const struct setup *setup, struct folders *folders, const struct json *way)
{
    hutch *h = setup->h;
    const char *path = preset_path(h, setup->preset, way->key), *text = note_text(h);
    const char *key = preset_text(way, "key"), *name = preset_text(way, "file");
    struct merged *file = shapeable(setup, path);
    if (file && key) {
        if (name)
            hutch_text_file(h, path_join(hutch_arena(h), OWN_FOLDER "/note", name), text, 0);
        add(h, file, (struct addition){key, name ? OWN_FOLDER "/note" : text, name != NULL});
        JSON_EACH (values, json_get(way, "with"))
            if ((file = shapeable(setup, preset_path(h, setup->preset, values->key))))
                file->view.under = values;
        return true;
    }
    bool is_private = folders && folders_private(folders, path) && !guard_excepts(h, path);
    if (setup_file(setup, path) || name || (!key && path_exists(path)) ||
        (is_private ? !folders_have_room(folders, path, false) : way->key[0] == '~'))
        return false;
    return key ? tell_in_copy(setup, path, (struct addition){key, text, false})
               : hutch_text_file(h, path, text, 0) == 0;
}

static int32_t read_rules(hutch *h, const char *folder, const char *name, const struct json **rules)
{
    struct json *root = NULL;
    int32_t result = name ? hutch_read_json(h, path_join(hutch_arena(h), folder, name), &root) : 0;
    *rules = root && root->type == JSON_OBJECT ? root : NULL;
    return result;
}

/* Some agents obey these only if root owns them, and inside they show as nobody's. */
static int32_t bring_rules(const struct setup *setup, const struct json *rules)
{
    hutch *h = setup->h;
    const char *folder = preset_text(rules, "folder"), *settings = preset_text(rules, "settings");
    if (!settings || !path_is_folder(folder) || geteuid() == 0)
        return 0;
    struct merged *file = shapeable(setup, preset_path(h, setup->preset, settings));
    if (!file) {
        hutch_say(
            h, HUTCH_WARNING,
            "%s ignores its organisation's rules in %s in this run, as hutch cannot add them to "
            "settings that are the host's own",
            setup->preset->name, folder);
        return 0;
    }
    if (read_rules(h, folder, preset_text(rules, "defaults"), &file->view.under) < 0 ||
        read_rules(h, folder, preset_text(rules, "orders"), &file->view.over) < 0)
        return -EINVAL;
    if (file->view.over)
        hutch_say(h, HUTCH_NOTE,
                  "the settings in %s count as your own inside, so a trusted project's "
                  "can override them",
                  folder);
    const char *name = preset_text(rules, "policies"), *key = preset_text(rules, "policies-key");
    const char *policies = name && key ? path_join(hutch_arena(h), folder, name) : NULL;
    if (!path_is_folder(policies))
        return 0;
    /* While the usual folder has rules, the agent refuses those of any other. */
    hutch_tmpfs(h, policies);
    hutch_bind(h, policies, OWN_FOLDER "/policies", 0);
    add(h, file, (struct addition){key, OWN_FOLDER "/policies", true});
    return 0;
}

/* With no state, a settings file has nothing but the additions. */
static void make_settings(const struct setup *setup, const struct merged *file)
{
    const struct store *store = setup->store;
    struct document document = document_empty(file->host);
    struct json *tree = value_copy(store->editor.arena, &(struct json){.type = JSON_OBJECT});
    struct changes changes = view_changes(store, &file->view, tree);
    if (changes.count && !document_edit(&store->editor, &document, tree, &changes))
        hutch_text_file(setup->h, file->host, document.text, HUTCH_WRITE);
}

int32_t additions_plan(const struct setup *setup, struct folders *folders)
{
    hutch *h = setup->h;
    const struct json *ways = json_get(setup->preset->root, "note");
    if (bring_rules(setup, json_get(setup->preset->root, "organisation")) < 0)
        return -EINVAL;
    JSON_EACH (way, hutch_enabled(h, "agent-note") ? ways : NULL)
        if (tell(setup, folders, way))
            break;
    for (size_t i = 0; !setup->has_state && i < setup->file_count; i++)
        if (view_adds(&setup->files[i].view) && shapeable(setup, setup->files[i].host))
            make_settings(setup, &setup->files[i]);
    return 0;
}
