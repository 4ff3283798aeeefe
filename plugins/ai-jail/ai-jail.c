/* Reads ~/.ai-jail and .ai-jail as the user's and the project's policy, and applies the few
 * settings that no other part of hutch has. */
#include "common/toml/toml_tree.h"
#include "layer.h"

/* Either is NULL if it was not read. */
struct files {
    const struct json *user, *project;
};

static int32_t translate(hutch *h, const char *path, const char *text, uint64_t size,
                         const char **policy)
{
    struct json_error error = {0};
    struct json *root = toml_tree(hutch_arena(h), text, size, &error);
    if (!root)
        return hutch_fail(h, "%s:%u:%u: %s", path, error.place.line, error.place.column,
                          error.message);
    if (!h->data)
        h->data = arena_alloc(hutch_arena(h), sizeof(struct files));
    struct files *files = h->data;
    struct layer layer = {path, text_equal(path, hutch_path(h, ".ai-jail")), root};
    *(layer.is_project ? &files->project : &files->user) = root;
    return layer_translate(h, &layer, policy);
}

/* A file's allow_hosts, with those for this command. */
static const char *const *hosts_of(hutch *h, const struct json *file)
{
    struct arena *arena = hutch_arena(h);
    const struct json *tables[] = {file,
                                   json_get(json_get(file, "commands"), hutch_fact(h, "command"))};
    struct strings all = {0};
    for (size_t i = 0; i < COUNT(tables); i++) {
        const char *const *host = json_strings(arena, json_get(tables[i], "allow_hosts"));
        for (; *host; host++)
            strings_add(arena, &all, *host);
    }
    return strings_list(&all);
}

/* Whether the project's hosts were accepted, which shows that it is trusted: the option then has
 * the user's list, and further on the project's. */
static bool were_added(hutch *h, const char *const *user, const char *const *project)
{
    for (const char *const *host = hutch_option(h, "allow-host"); *host; host++) {
        if (*user)
            user += text_equal(*host, *user);
        else
            project += text_equal(*host, *project);
    }
    return !*project;
}

static bool covers(const char *const *rules, const char *host)
{
    size_t length = strlen(host);
    for (; *rules; rules++) {
        size_t tail = strlen(*rules);
        if (tail <= length && strcasecmp(host + length - tail, *rules) == 0 &&
            (tail == length || host[length - tail - 1] == '.'))
            return true;
    }
    return false;
}

/* For ai-jail an untrusted project's allow_hosts shrinks the user's list. */
static void shrink_hosts(hutch *h, const struct files *files)
{
    const char *const *user = hosts_of(h, files->user), *const *kept = hosts_of(h, files->project);
    if (were_added(h, user, kept))
        return;
    for (; *user; user++)
        if (!covers(kept, *user))
            hutch_imply(h, "deny-host", *user, 0);
}

static int32_t hide_dotdirs(hutch *h)
{
    for (const char *const *name = hutch_option(h, "hide-dotdir"); *name; name++) {
        const char *path = hutch_path(h, hutch_format(h, "~/.%s", *name + (**name == '.')));
        const char *below = path_within(path, hutch_fact(h, "home"));
        if (!below || *below != '.')
            return hutch_fail(h, "--hide-dotdir: \"%s\" is not a name in the home folder", *name);
        hutch_guard(h, path, HUTCH_MASK);
    }
    return 0;
}

/* An untrusted project can set these, so each path is checked again here. */
static int32_t restrict_project_paths(hutch *h, const char *option, bool overlay)
{
    for (const char *const *map = hutch_option(h, option); *map; map++) {
        const char *path = layer_project_path(h, *map);
        if (!path)
            return hutch_fail(h, "--%s: %s is not in the project", option, *map);
        if (!path_exists(path))
            hutch_say(h, HUTCH_WARNING, "%s does not exist, and is not mapped", path);
        else if (!overlay)
            hutch_guard(h, path, HUTCH_PIN);
        else if (hutch_access(h, path) == HUTCH_WRITABLE)
            hutch_imply(h, "overlay-map", path, 0);
    }
    return 0;
}

static int32_t plan(hutch *h)
{
    for (const char *const *text = hutch_option(h, "ai-jail-warn"); *text; text++)
        hutch_report(h, HUTCH_WARNING, *text);
    const char *stop = *hutch_option(h, "ai-jail-stop");
    if (stop)
        return hutch_fail(h, "%s", stop);
    if (h->data)
        shrink_hosts(h, h->data);
    if (hutch_enabled(h, "host-rlimits"))
        for (const char *const *name = LIST("nproc", "nofile", "core"); *name; name++)
            hutch_imply(h, "rlimit", hutch_format(h, "%s=unlimited", *name), 0);
    if (hutch_enabled(h, "hide-config"))
        hutch_guard(h, hutch_path(h, ".ai-jail"), HUTCH_MASK);
    int32_t result = hide_dotdirs(h);
    if (result == 0)
        result = restrict_project_paths(h, "ai-jail-read-only", false);
    return result < 0 ? result : restrict_project_paths(h, "ai-jail-overlay", true);
}

HUTCH_PLUGIN(.translate = translate, .plan = plan)
