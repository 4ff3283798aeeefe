#include "ignored.h"

#include <fcntl.h>

#include "git.h"
#include "helpers/git_include.h"
#include "helpers/git_index.h"
#include "layer.h"
#include "origin.h"

enum { REPOSITORIES_MAX = 64 };

struct query {
    const struct scan *scan;
    struct git_repository repository;
    const char *top;    /* relative to the store's folder; "" if it is that, or above it */
    struct map tracked; /* read on demand */
    bool tracked_read;
};

static const char *user_rules(const struct query *query)
{
    const struct store *store = query->scan->store;
    const char *home = hutch_fact(store->tools->h, "home");
    struct git_loader loader = {store->arena, home, &query->repository};
    git_load_user(&loader);
    git_load(&loader, path_join(store->arena, query->repository.common, "config"));
    const char *named = git_config_get(&loader.config, "core.excludesfile");
    return named ? path_expand(store->arena, named, home, query->repository.top)
                 : git_user_path(store->arena, home, "ignore");
}

/* Whether the sandbox's version of a file of rules still has a line. */
static bool still_has(const struct query *query, const char *file, const char *pattern)
{
    const struct store *store = query->scan->store;
    const char *path = path_expand(store->arena, file, "/", query->repository.top);
    const char *inner = path_within(path, store->folder);
    const struct entry *entry = inner ? scan_find(query->scan, inner) : NULL;
    if (!entry || !entry->differs)
        return true;
    const char *text = layer_read(store->arena, store->upper, inner, TEXT_MAX, NULL);
    struct strings lines = text_split(store->arena, text, "\r\n");
    return list_has(strings_list(&lines), pattern);
}

/* A rule for all the names in a folder also matches "FOLDER/", but may have exceptions. */
static bool ignores_folder(const char *pattern)
{
    const char *last = path_name(pattern);
    return *pattern != '!' && (!*last || last[strspn(last, "*")]);
}

static void mark_answers(const struct query *query, const struct output *output)
{
    const struct store *store = query->scan->store;
    for (const char *at = output->text; at < output->text + output->size;) {
        const char *fields[4]; /* the file, its line, the pattern, the path */
        for (size_t i = 0; i < COUNT(fields); i++) {
            fields[i] = at;
            at += at < output->text + output->size ? strlen(at) + 1 : 0;
        }
        const char *path =
            path_clean(store->arena, path_join(store->arena, query->repository.top, fields[3]));
        const char *inner = path_within(path, store->folder);
        struct entry *entry = inner ? scan_find(query->scan, inner) : NULL;
        if (entry && !entry->ignored && ignores_folder(fields[2]) &&
            still_has(query, fields[0], fields[2]))
            entry->ignored = entry;
    }
}

static bool is_folder(const struct entry *entry)
{
    return (S_ISDIR(entry->old) || !entry->old) && (S_ISDIR(entry->new) || !entry->new) &&
           (entry->old || entry->new);
}

static bool is_top(const struct entry *entry)
{
    struct stat status;
    const char *path = path_join(entry->store->arena, entry->path, ".git");
    return S_ISDIR(entry->old) &&
           fstatat(entry->store->host, path, &status, AT_SYMLINK_NOFOLLOW) == 0;
}

/* Lists the work tree's folders for git, and adds the tops of those within it to `tops`. */
static void list_folders(const struct query *query, bool asks, struct buffer *input,
                         struct strings *tops)
{
    const char *skipped = NULL;
    for (size_t i = 0; i < query->scan->count; i++) {
        struct entry *entry = query->scan->entries[i];
        const char *inner = entry_within(entry, query->top);
        if (!inner || !*inner || (skipped && entry_within(entry, skipped)) ||
            !(S_ISDIR(entry->old) || S_ISDIR(entry->new)))
            continue;
        if (!is_folder(entry) || entry->repository || entry->git_folder) {
            skipped = entry->path;
            continue;
        }
        if (asks && !entry->whole) {
            buffer_printf(input, "./%s/",
                          path_within(entry_host_path(entry), query->repository.top));
            buffer_add(input, "", 1);
        }
        if (is_top(entry))
            strings_add(entry->store->arena, tops, skipped = entry->path);
    }
}

static void ask_git(const struct query *query, const struct buffer *input)
{
    const struct store *store = query->scan->store;
    struct arena *arena = store->arena;
    struct git git = git_host_view(store->tools, NULL);
    if (!git.folder || folder_make(path_join(arena, git.folder, "info")) < 0)
        return;
    git_copy_in(&git, AT_FDCWD, path_join(arena, query->repository.common, "info/exclude"),
                "info/exclude");
    git.start = query->repository.top;
    struct output output;
    if (git_run(&git,
                LIST("-c", arena_printf(arena, "core.excludesFile=%s", user_rules(query)),
                     "--work-tree", git.start, "check-ignore", "--no-index", "--verbose", "--stdin",
                     "-z"),
                input, &output) == 0)
        mark_answers(query, &output);
}

static bool add_tracked(const char *name, __attribute__((unused)) bool gitlink, void *data)
{
    struct query *query = data;
    struct arena *arena = query->scan->store->arena;
    map_add(arena, &query->tracked, arena_strdup(arena, name), "");
    return true;
}

static bool host_tracks(struct query *query, const struct entry *entry)
{
    if (!query->tracked_read) {
        git_index_visit(&query->repository, add_tracked, query);
        map_sort(&query->tracked);
    }
    query->tracked_read = true;
    return map_get(&query->tracked, path_within(entry_host_path(entry), query->repository.top));
}

static void mark_contents(struct query *query)
{
    struct entry *top = NULL;
    for (size_t i = 0; i < query->scan->count; i++) {
        struct entry *entry = query->scan->entries[i];
        if (!entry_within(entry, query->top))
            continue;
        if (!top || !entry_within(entry, top->path))
            top = entry->ignored;
        else if (entry->held || entry->conflict || entry->tracked || entry->repository ||
                 (entry->old && !S_ISDIR(entry->old) && host_tracks(query, entry)))
            entry->ignored = NULL;
        else
            entry->ignored = top;
    }
}

void ignored_mark(const struct scan *scan)
{
    struct store *store = scan->store;
    struct strings tops = {0};
    strings_add(store->arena, &tops, "");
    for (size_t i = 0; i < scan->count; i++)
        scan->entries[i]->ignored = scan->entries[i]->whole ? scan->entries[i] : NULL;
    for (size_t i = 0; i < tops.count && i < REPOSITORIES_MAX; i++) {
        struct query query = {scan, .top = tops.items[i]};
        auto_buffer struct buffer input = {0};
        bool found = git_repository_find(
            store->arena, path_join(store->arena, store->folder, query.top), &query.repository);
        list_folders(&query, found, &input, &tops);
        if (input.size == 0)
            continue;
        ask_git(&query, &input);
        mark_contents(&query);
    }
}
