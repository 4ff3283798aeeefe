#include "history.h"

#include <fcntl.h>

#include "disk.h"
#include "helpers/glob.h"
#include "keys.h"
#include "names.h"

enum { DEPTH_MAX = 16, FIRST_LINE_MAX = 256 * 1024, FIRST_READ = 32 * 1024 };

enum belonging { UNKNOWN, OURS, NOT_OURS };

/* One folder of the history, on its way in or out. */
struct pass {
    struct mirror *mirror;
    struct arena *arena;
    const struct json *key; /* where a file's first line names its project, if projects are mixed */
    size_t new_files;
};

static hutch *host_of(const struct history *history)
{
    return history->folders->store->editor.h;
}

void history_plan(struct history *history, const char *repository)
{
    hutch *h = host_of(history);
    struct arena *arena = hutch_arena(h);
    const struct preset *preset = history->preset;
    const struct json *slug_rule = json_get(preset->root, "slug");
    history->slug = slug_rule ? names_slug(h, preset, slug_rule, &history->claimed) : NULL;
    const char *project = names_dashed(arena, hutch_fact(h, "project"));
    JSON_EACH (rule, json_get(preset->root, "history")) {
        if (strstr(rule->key, "{slug}") && !history->slug)
            continue;
        const char *path = names_fill(arena, rule->key, "{slug}", history->slug);
        path = names_fill(arena, path, "{project}", project);
        path = names_fill(arena, path, "{path}", names_flat(arena, hutch_fact(h, "project")));
        path = names_fill(arena, path, "{repository}", names_dashed(arena, repository));
        path = preset_path(h, preset, path);
        bool needed = folders_private(history->folders, path);
        for (size_t i = 0; i < history->count; i++)
            needed &= !path_within(path, history->items[i].path);
        if (needed)
            *ARENA_PUSH(arena, history->items, history->count) =
                (struct history_folder){path, rule};
    }
}

static enum belonging belonging(const struct pass *pass, const char *real)
{
    auto_arena struct arena scratch = {0};
    auto_free char *text = must_realloc(NULL, FIRST_LINE_MAX);
    struct stat status;
    auto_close int fd = disk_open(real, &status);
    ssize_t size = fd < 0 ? -1 : pread(fd, text, FIRST_READ, 0);
    if (size == FIRST_READ && !memchr(text, '\n', FIRST_READ))
        size = pread(fd, text, FIRST_LINE_MAX, 0);
    const char *end = size > 0 ? memchr(text, '\n', (size_t)size) : NULL;
    size_t length = end ? (size_t)(end - text) : size > 0 ? (size_t)size : 0;
    const struct json *line = json_parse(&scratch, text, length, &(struct json_error){0});
    if (!line && !end && size < FIRST_LINE_MAX)
        return UNKNOWN;
    struct changes found = keys_find(&scratch, line, pass->key);
    return found.count == 1 &&
                   text_equal(json_string(found.items[0].before), pass->mirror->store->project)
               ? OURS
               : NOT_OURS;
}

static void bring_folder(struct pass *pass, const char *path, uint64_t stamp, unsigned depth);

/* Returns false if it must be looked at again, even if its folder stays the same. */
static bool bring(struct pass *pass, const char *path, unsigned depth)
{
    struct stat status;
    if (fstatat(AT_FDCWD, path, &status, depth ? AT_SYMLINK_NOFOLLOW : 0) < 0)
        return true;
    if (S_ISDIR(status.st_mode) && depth < DEPTH_MAX)
        bring_folder(pass, path, disk_stamp(&status), depth);
    if (!S_ISREG(status.st_mode))
        return !S_ISDIR(status.st_mode);
    bool is_new = !index_find(&pass->mirror->index, path);
    enum belonging whose =
        pass->key && is_new ? belonging(pass, path_real(pass->arena, path)) : OURS;
    if (whose == OURS && mirror_in(pass->mirror, (struct file){path, disk_stamp(&status)}))
        pass->new_files += is_new;
    return whose != UNKNOWN;
}

/* Where projects are mixed, a folder of files that has not changed is not read again. */
static void bring_folder(struct pass *pass, const char *path, uint64_t stamp, unsigned depth)
{
    const char *name = arena_printf(pass->arena, "%s/", path);
    const struct copied *known = pass->key ? index_find(&pass->mirror->index, name) : NULL;
    if (known && known->host == stamp)
        return;
    struct strings names = {0};
    size_t failures = pass->mirror->failures;
    bool settled = folder_list(pass->arena, path, &names) == 0;
    for (size_t i = 0; i < names.count; i++)
        settled &= bring(pass, path_join(pass->arena, path, names.items[i]), depth + 1);
    if (pass->key && settled && failures == pass->mirror->failures)
        index_put(&pass->mirror->index, name, stamp, 0);
}

/* A session grows without changing its folder. */
static void bring_known(struct pass *pass, const char *folder)
{
    const struct index *index = &pass->mirror->index;
    for (size_t i = 0; i < index->sorted; i++) {
        const char *path = index->items[i].path;
        uint64_t stamp = index->items[i].seen || text_ends(path, "/") || !path_within(path, folder)
                             ? 0
                             : disk_stamp_at(path, AT_SYMLINK_NOFOLLOW);
        if (stamp)
            mirror_in(pass->mirror, (struct file){path, stamp});
    }
}

/* The files of the agent's own list of sessions, on the private side or the host's. */
static struct strings agents_index(const struct history *history, const struct json *rule,
                                   const char *ending, bool private)
{
    hutch *h = host_of(history);
    struct arena *arena = hutch_arena(h);
    const char *pattern = preset_text(rule, "index");
    pattern = pattern ? preset_path(h, history->preset, pattern) : NULL;
    pattern = pattern && private ? folders_private(history->folders, pattern) : pattern;
    struct strings names = {0}, found = {0};
    if (pattern)
        folder_list(arena, path_parent(arena, pattern), &names);
    for (size_t i = 0; pattern && i < names.count; i++)
        if (glob_match(hutch_format(h, "%s%s", path_name(pattern), ending), names.items[i]))
            strings_add(arena, &found,
                        path_join(arena, path_parent(arena, pattern), names.items[i]));
    return found;
}

/* The sandbox shaped this database, so it is not opened. The agent makes it again. */
static void remove_private_index(const struct history *history, const struct json *rule)
{
    struct strings files = agents_index(history, rule, "*", true);
    for (size_t i = 0; i < files.count; i++)
        disk_remove(files.items[i]);
}

/* Has the host's agent look for new sessions, from this one's folder on. */
static void renew_hosts_index(const struct history *history, const struct history_folder *folder,
                              const char *first_new)
{
    hutch *h = host_of(history);
    struct arena *arena = hutch_arena(h);
    const char *statement = preset_text(folder->rule, "rescan"), *errors = NULL;
    const char *program = hutch_format(h, "%s/run-sql", hutch_fact(h, "data"));
    const char *from = path_within(path_parent(arena, first_new), path_parent(arena, folder->path));
    struct strings files = agents_index(history, folder->rule, "", false);
    for (size_t i = 0; statement && i < files.count; i++) {
        struct hutch_program run = {.argv = LIST(program, files.items[i], statement, from)};
        int32_t status = hutch_run(h, &run, NULL, &errors);
        if (status != 0)
            hutch_say(h, HUTCH_NOTE,
                      "outside hutch, %s may find this session by its id alone: %s: %s",
                      history->preset->name, status < 0 ? program : files.items[i],
                      status < 0 ? strerror(-status) : text_trim(arena, errors));
    }
}

/* Both sides' agents must file the project under the one name. */
static void claim_slug(const struct history *history)
{
    hutch *h = host_of(history);
    struct arena *arena = hutch_arena(h);
    const struct json *rule = json_get(history->preset->root, "slug");
    const char *const *markers = preset_list(h, rule, "markers");
    if (!history->slug || !*markers)
        return;
    const char *project = hutch_fact(h, "project");
    const char *marker =
        preset_path(h, history->preset, names_fill(arena, *markers, "{slug}", history->slug));
    const char *private = folders_private(history->folders, marker);
    if (!history->claimed)
        disk_write_text(path_real(arena, marker), project, 0);
    if (!private || disk_stamp_at(private, AT_SYMLINK_NOFOLLOW))
        return;
    disk_write_text(private, project, DISK_PRIVATE);
    const char *file = json_string(json_get(rule, "registry"));
    private =
        file ? folders_private(history->folders, preset_path(h, history->preset, file)) : NULL;
    auto_buffer struct buffer registry = {0};
    buffer_printf(&registry, "{\"%s\": {", json_string(json_get(rule, "key")));
    buffer_add_json(&registry, project);
    buffer_printf(&registry, ": \"%s\"}}\n", history->slug);
    if (private)
        disk_write_text(private, registry.bytes, DISK_PRIVATE);
}

static struct pass pass_for(struct mirror *mirror, const struct history_folder *folder)
{
    return (struct pass){mirror, mirror->store->editor.arena, json_get(folder->rule, "first-line"),
                         0};
}

void history_bring_in(const struct history *history, struct mirror *mirror)
{
    claim_slug(history);
    for (size_t i = 0; i < history->count; i++) {
        struct pass pass = pass_for(mirror, &history->items[i]);
        bring(&pass, history->items[i].path, 0);
        if (pass.key)
            bring_known(&pass, history->items[i].path);
        if (pass.new_files)
            remove_private_index(history, history->items[i].rule);
    }
}

/* The host's file of that name, if it has one, must be this project's as well. */
static bool may_cross(const struct pass *pass, const char *path)
{
    return !pass->key ||
           (belonging(pass, folders_private(pass->mirror->folders, path)) == OURS &&
            (!path_exists(path) || belonging(pass, path_real(pass->arena, path)) == OURS));
}

void history_carry_back(const struct history *history, struct mirror *mirror)
{
    for (size_t i = 0; i < history->count; i++) {
        struct pass pass = pass_for(mirror, &history->items[i]);
        struct files files = mirror_private_files(mirror, history->items[i].path);
        const char *first = NULL;
        for (const struct file *at = files.items; at != files.items + files.count; at++)
            if (mirror_differs(mirror, *at) && may_cross(&pass, at->path) &&
                mirror_out(mirror, at->path, false) && (!first || strcmp(at->path, first) < 0))
                first = at->path;
        if (first)
            renew_hosts_index(history, &history->items[i], first);
    }
}
