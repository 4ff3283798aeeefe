#include "view.h"

#include "keys.h"

struct draft {
    struct arena *arena;
    struct json *tree;
    struct changes made;
};

static void make(struct draft *draft, struct change change)
{
    if (change.path.count > 0 && change_apply(draft->arena, draft->tree, &change))
        changes_add(draft->arena, &draft->made, &change);
}

static void omit(struct draft *draft, const struct json *keys)
{
    struct changes found = keys_find(draft->arena, draft->tree, keys);
    for (size_t i = 0; i < found.count; i++)
        make(draft, found.items[i]);
}

static void remove_member(struct draft *draft, const char *const *path, const struct json *value)
{
    struct change change = {.before = value};
    for (; *path; path++)
        strings_add(draft->arena, &change.path, *path);
    make(draft, change);
}

/* `rule` names an object whose keys are folders, and lists what a folder above passes down. */
static void omit_other_projects(struct draft *draft, const struct json *rule, const char *project,
                                const char *repository)
{
    const char *const *inherited = json_strings(draft->arena, rule);
    JSON_EACH (entry, json_get(draft->tree, rule->key)) {
        if (!entry->key || path_within(entry->key, project) || text_equal(entry->key, repository))
            continue;
        if (!path_within(project, entry->key))
            remove_member(draft, LIST(rule->key, entry->key), entry);
        else
            JSON_EACH (member, entry)
                if (member->key && !list_has(inherited, member->key))
                    remove_member(draft, LIST(rule->key, entry->key, member->key), member);
    }
}

static void merge_in(struct draft *draft, const struct json *values, bool wins)
{
    struct changes leaves = {0};
    if (values)
        changes_find(draft->arena, &(struct json){.type = JSON_OBJECT}, values, &leaves);
    for (size_t i = 0; i < leaves.count; i++) {
        struct change change = leaves.items[i];
        if (wins && change.after->type != JSON_OBJECT)
            change.before = change_target(draft->tree, &change);
        make(draft, change);
    }
}

static void add(struct draft *draft, const struct addition *addition)
{
    struct arena *arena = draft->arena;
    struct change change = keys_set(arena, draft->tree, addition->key, NULL);
    const char *old = json_string(change.before);
    if (addition->is_item) {
        bool is_list = change.before && change.before->type == JSON_ARRAY;
        struct json *list =
            value_copy(arena, is_list ? change.before : &(struct json){.type = JSON_ARRAY});
        struct json **end = &list->first;
        while (*end)
            end = &(*end)->next;
        *end = keys_new_text(arena, addition->text);
        change.after = list;
    } else {
        change.after = keys_new_text(
            arena, old ? arena_printf(arena, "%s\n\n%s", old, addition->text) : addition->text);
    }
    make(draft, change);
}

struct changes view_changes(const struct store *store, const struct view *view,
                            const struct json *host)
{
    struct draft draft = {store->editor.arena, value_copy(store->editor.arena, host), {0}};
    omit(&draft, json_get(view->rules, "omit"));
    if (store->sealed)
        omit(&draft, json_get(view->rules, "secret"));
    JSON_EACH (rule, json_get(view->rules, "by-project"))
        omit_other_projects(&draft, rule, store->project, view->repository);
    merge_in(&draft, view->under, false);
    merge_in(&draft, json_get(view->rules, "inside"), false);
    merge_in(&draft, view->over, true);
    for (size_t i = 0; i < view->addition_count; i++)
        add(&draft, &view->additions[i]);
    return draft.made;
}

bool view_hides(const struct store *store, const struct view *view)
{
    return json_get(view->rules, "omit") || json_get(view->rules, "by-project") ||
           (store->sealed && json_get(view->rules, "secret"));
}

bool view_adds(const struct view *view)
{
    return view->under || view->over || view->addition_count || json_get(view->rules, "inside");
}

uint64_t view_hash(const struct view *view)
{
    auto_buffer struct buffer all = {0};
    const struct json *trees[] = {view->rules, view->under, view->over};
    for (size_t i = 0; i < COUNT(trees); i++) {
        if (trees[i])
            json_write(&all, trees[i], 0);
        buffer_add_text(&all, "\n");
    }
    for (size_t i = 0; i < view->addition_count; i++)
        buffer_printf(&all, "%s %s\n", view->additions[i].key, view->additions[i].text);
    buffer_add_json(&all, view->repository);
    return text_hash(all.bytes);
}
