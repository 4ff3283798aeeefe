#include "known.h"

#include "helpers/git_index.h"
#include "items.h"
#include "repositories.h"

enum { SITES_MAX = 8192, SMALL_INDEX = 16384 };

struct known_index {
    const char *path;
    uint64_t mark;
    bool large; /* a small one is read sooner than the file of what is known is written */
};

struct scan {
    struct finds *finds;
    struct known *known;
    const char *top;
    struct strings *staged;
};

void known_add(const struct scope *scope, struct known *known, const char *site, bool gitlink)
{
    struct arena *arena = hutch_arena(scope->h);
    bool is_new = known->sites.count < SITES_MAX && !map_get(&known->has_site, site);
    if (is_new) {
        strings_add(arena, &known->sites, arena_strdup(arena, site));
        map_add(arena, &known->has_site, known->sites.items[known->sites.count - 1]);
        known->changed = true;
    }
    const char *kept = map_get(&known->has_site, site);
    if (kept && gitlink && !list_has(strings_list(&known->gitlinks), site))
        strings_add(arena, &known->gitlinks, kept);
}

void known_load(const struct scope *scope, struct known *known)
{
    struct arena *arena = hutch_arena(scope->h);
    struct items items = items_load(arena, state_file(scope, "known", scope->project));
    for (struct item item; items_next(&items, &item);) {
        if (item.tag == 'S') {
            known_add(scope, known, item.path, item.numbers[0]);
        } else if (item.tag == 'I') {
            *ARENA_PUSH(arena, known->indexes, known->index_count) =
                (struct known_index){item.path, item.numbers[0], true};
        } else if (item.tag == 'U') {
            known->unsearched = item.numbers[0];
            known->told = item.numbers[1];
        }
    }
    known->changed = false;
}

void known_save(const struct scope *scope, const struct known *known)
{
    if (!known->changed)
        return;
    auto_buffer struct buffer out = {0};
    struct stat status;
    items_begin(&out);
    items_add(&out, (struct item){'U', scope->project, {known->unsearched, known->told}});
    for (const char *const *site = strings_list(&known->sites); *site; site++)
        if (lstat(*site, &status) == 0)
            items_add(&out,
                      (struct item){'S', *site, {list_has(strings_list(&known->gitlinks), *site)}});
    for (size_t i = 0; i < known->index_count; i++)
        if (known->indexes[i].large && path_exists(known->indexes[i].path))
            items_add(&out, (struct item){'I', known->indexes[i].path, {known->indexes[i].mark}});
    items_save(state_file(scope, "known", scope->project), &out);
}

static bool note_entry(const char *name, bool gitlink, void *data)
{
    const struct scan *scan = data;
    const struct scope *scope = scan->finds->scope;
    const char *start = gitlink ? NULL : names_run(&scope->names, name);
    if ((!start && !gitlink) || !*name || *name == '/' || strstr(name, "../"))
        return true;
    struct arena *arena = scan->finds->arena;
    const char *path = path_join(arena, scan->top, name);
    if (gitlink)
        known_add(scope, scan->known, path_join(arena, path_real(arena, path), ".git"), true);
    else if (start > name)
        known_add(scope, scan->known,
                  arena_copy(arena, path, strlen(path) - strlen(start) + strcspn(start, "/")),
                  false);
    if (start && scan->staged)
        strings_add(arena, scan->staged, path);
    return true;
}

/* Notes that an index is about to be read, and tells whether it has been already. */
static bool was_read(const struct scope *scope, struct known *known, const char *path,
                     const struct stat *status)
{
    uint64_t mark = time_of(status->st_ctim) ^ (status->st_ino << 32) ^ scope->names.hash;
    struct known_index *index = known->indexes;
    while (index && index < known->indexes + known->index_count && !text_equal(index->path, path))
        index++;
    if (!index || index == known->indexes + known->index_count) {
        index = ARENA_PUSH(hutch_arena(scope->h), known->indexes, known->index_count);
        index->path = arena_strdup(hutch_arena(scope->h), path);
    }
    bool same = index->mark == mark;
    index->mark = mark;
    index->large = status->st_size > SMALL_INDEX;
    known->changed = known->changed || (!same && index->large);
    return same;
}

static void read_index(struct scan *scan, const struct git_repository *git)
{
    const struct scope *scope = scan->finds->scope;
    const char *path = path_join(scan->finds->arena, git->folder, "index");
    bool launching = scan->finds->moment <= LAUNCHING;
    struct stat status;
    if (text_equal(git->top, git->folder) || !files_status(scope, path, &status) ||
        (!launching && !is_fresh(time_of(status.st_ctim), scope->since)))
        return;
    if (was_read(scope, scan->known, path, &status) && scan->finds->moment != ENDED)
        return;
    scan->top = git->top;
    git_index_visit(git, note_entry, scan);
}

static void find_known_site(struct finds *finds, const struct known *known, const char *site)
{
    const struct scope *scope = finds->scope;
    if (!is_within(site, &scope->roots) && !is_within(site, &scope->joined))
        return;
    bool gitlink = list_has(strings_list(&known->gitlinks), site);
    if (!text_equal(path_name(site), ".git")) {
        if (finds->moment != RUNNING)
            find_site(finds, site, 0);
    } else if (gitlink || finds->moment != RUNNING) {
        /* The host's `git status` enters a gitlink, and so reads its settings at any moment. */
        find_repository_at(finds, path_parent(finds->arena, site), gitlink ? PLACE_WATCH : 0);
    }
    strings_add(finds->arena, &finds->sites, site);
}

void find_known(struct finds *finds, struct known *known, struct strings *staged)
{
    struct scan scan = {finds, known, .staged = staged};
    size_t repositories = 0, sites = 0;
    while (repositories < finds->repository_count || sites < known->sites.count) {
        if (repositories < finds->repository_count) {
            struct git_repository git = finds->repositories[repositories++].git;
            read_index(&scan, &git);
        } else {
            find_known_site(finds, known, known->sites.items[sites++]);
        }
    }
}
