#include "observe.h"

#include "discover.h"
#include "layer.h"
#include "refs.h"
#include "reftable.h"

/* The ref files of one repository in the layer. */
struct ref_files {
    struct map loose; /* "" where the layer hides the host's file */
    struct map packed, stashes;
    const struct entry *packed_entry, *stash_entry; /* NULL where the host's shows through */
    bool complete; /* from a reftable: `loose` and `stashes` have all that there is */
};

const char *checkout_file(const struct checkout *checkout, const char *name)
{
    struct arena *arena = checkout->repository->store->arena;
    char *path = path_join(arena, checkout->repository->path,
                           arena_printf(arena, "%s%s", checkout->prefix, name));
    if (text_ends(path, "/"))
        path[strlen(path) - 1] = '\0';
    return path;
}

const char *checkout_host_file(const struct checkout *checkout, const char *name)
{
    const struct store *store = checkout->repository->store;
    return path_join(store->arena, store->folder, checkout_file(checkout, name));
}

const char *checkout_start_file(const struct checkout *checkout)
{
    return store_file(checkout->repository->store, "start", checkout_host_file(checkout, ""));
}

bool checkout_is_hidden(const struct checkout *checkout)
{
    return path_exists(checkout->top) &&
           !path_within(checkout->top, checkout->repository->store->folder);
}

static const struct entry *find_in(const struct scan *scan, const struct repository *repository,
                                   const char *name)
{
    return scan_find(scan, path_join(scan->store->arena, repository->path, name));
}

static char *text_of(const struct entry *entry, size_t max)
{
    if (!entry || !S_ISREG(entry->new))
        return NULL;
    return layer_read(entry->store->arena, entry->store->upper, entry->path, max, NULL);
}

static bool is_head(const struct repository *repository, const char *name)
{
    auto_arena struct arena scratch = {0};
    return text_ends(name, "HEAD") &&
           repository_checkout(repository, arena_copy(&scratch, name, strlen(name) - 4));
}

static struct ref_files read_files(const struct scan *scan, const struct repository *repository)
{
    struct arena *arena = scan->store->arena;
    struct ref_files files = {.packed_entry = find_in(scan, repository, "packed-refs"),
                              .stash_entry = find_in(scan, repository, "logs/refs/stash")};
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        const char *name = entry_within(entry, repository->path);
        if (!name || !(refs_valid_name(name) || is_head(repository, name)) ||
            text_equal(name, "refs/stash"))
            continue;
        const char *value = refs_value(arena, text_of(entry, REF_FILE_MAX));
        if (value || !entry->new || (S_ISDIR(entry->new) && S_ISREG(entry->old)))
            map_add(arena, &files.loose, name, value ? value : "");
    }
    map_sort(&files.loose);
    refs_add_packed(arena, text_of(files.packed_entry, REF_LIST_MAX), &files.packed);
    refs_add_stashes(arena, text_of(files.stash_entry, REF_LIST_MAX), &files.stashes);
    return files;
}

static bool has_stack(const struct scan *scan, const struct checkout *checkout)
{
    const struct entry *list = scan_find(scan, checkout_file(checkout, "reftable/tables.list"));
    return list && S_ISREG(list->new) && !checkout->removed;
}

static int read_tables(const struct scan *scan, struct repository *repository,
                       struct ref_files *files)
{
    struct store *store = scan->store;
    struct git view = reftable_view(store->tools, git_view(scan, repository).folder);
    bool copied = true;
    for (size_t i = 0; copied && i < repository->checkout_count; i++) {
        const struct checkout *checkout = repository->checkouts[i];
        if (has_stack(scan, checkout))
            copied = reftable_copy(&view, checkout->prefix, store, store->upper,
                                   checkout_file(checkout, ""));
    }
    struct host_refs refs =
        copied ? refs_of_tables(&view) : (struct host_refs){.error = view.error};
    *files = (struct ref_files){.loose = refs.values, .stashes = refs.notes, .complete = true};
    if (!refs.error)
        return 0;
    return store_fail(store, ECANCELED,
                      "the sandbox's refs of %s cannot be read (%s); its changes are in %s/upper",
                      repository->common, refs.error, store->path);
}

/* A line of the layer's packed-refs counts only if it is not the one that the run began with: the
 * host may since have packed the loose file that lay over it. */
static const char *value_inside(const struct ref *ref, const struct ref_files *files)
{
    if (text_after(ref->name, REPLACED_REFS) ||
        (ref_is_stash(ref) && !files->stash_entry && !files->complete))
        return ref->inside;
    if (ref_is_stash(ref))
        return NULL;
    const char *loose = map_get(&files->loose, ref->name);
    const char *packed = files->packed_entry ? map_text(&files->packed, ref->name) : ref->packed;
    if (loose && *loose)
        return loose;
    if (ref_is_head(ref))
        return ref->inside;
    if (files->complete)
        return "";
    return loose || ref->laid || !text_equal(packed, ref->packed) ? packed : ref->inside;
}

static bool is_as_found(const struct entry *entry)
{
    return entry && state_matches(entry->base, entry->state);
}

/* With no note of the start, the host's value is the base only if its file is still the same. */
static void guess_base(const struct scan *scan, const struct repository *repository,
                       const struct ref_files *files, struct ref *ref)
{
    struct arena *arena = scan->store->arena;
    const struct entry *loose = find_in(scan, repository, ref->name);
    bool known = false;
    if (ref_is_stash(ref))
        known = is_as_found(files->stash_entry);
    else if (loose && loose->old)
        known = is_as_found(loose);
    else if (!path_exists(path_join(arena, repository->common, ref->name)))
        known = is_as_found(files->packed_entry) && (!loose || is_as_found(loose));
    if (known || !ref_changed(ref) || !*ref->base)
        return;
    if (*ref->inside)
        ref->base = NULL;
    else
        ref->inside = ref->base;
}

static void begin_late(struct arena *arena, struct repository *repository,
                       const struct host_refs *host)
{
    repository_add_all(arena, repository, &host->values);
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        ref->base = ref->inside = map_text(&host->values, ref->name);
        ref->packed = map_text(&host->packed, ref->name);
    }
}

static int read_refs(const struct scan *scan, struct repository *repository)
{
    struct arena *arena = scan->store->arena;
    struct ref_files files = {0};
    if (!has_stack(scan, repository_checkout(repository, "")))
        files = read_files(scan, repository);
    else if (read_tables(scan, repository, &files) < 0)
        return -ECANCELED;
    repository_add_all(arena, repository, &files.loose);
    repository_add_all(arena, repository, &files.packed);
    repository_add_all(arena, repository, &files.stashes);
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        const char *value = value_inside(ref, &files), *note = map_get(&files.stashes, ref->name);
        ref->inside = value ? value : note ? refs_stash_id(arena, ref->name) : "";
        ref->note = note ? note : ref->note;
        ref->packed = "";
        ref->laid = false;
        if (repository->late)
            guess_base(scan, repository, &files, ref);
    }
    return 0;
}

bool observe_start_index(const struct scan *scan, struct checkout *checkout, struct map *files)
{
    struct repository *repository = checkout->repository;
    struct git git = git_view(scan, repository);
    const struct entry *index = scan_find(scan, checkout_file(checkout, "index"));
    const char *start = checkout_start_file(checkout), *folder = checkout_host_file(checkout, "");
    if (path_exists(start) && git_index(&git, start, folder, files))
        return true;
    if (!index || is_as_found(index))
        return git_index(&git, checkout_host_file(checkout, "index"), folder, files);
    if (checkout->commit)
        return git_tree(&git, checkout->commit, files);
    struct host_refs host = refs_of_host(scan->store->tools, repository->common);
    return git_tree(&git, refs_resolve(&host.values, checkout_head(checkout)->name), files);
}

static const struct entry *written_index(const struct scan *scan, const struct checkout *checkout)
{
    const struct entry *index = scan_find(scan, checkout_file(checkout, "index"));
    return index && S_ISREG(index->new) ? index : NULL;
}

static const char *copy_index(struct git *git, const struct scan *scan, const struct entry *index)
{
    for (size_t i = 0; i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        if (entry->parent == index->parent && text_after(path_name(entry->path), "sharedindex."))
            git_copy_in(git, scan->store->upper, entry->path, path_name(entry->path));
    }
    return git_copy_in(git, scan->store->upper, index->path, "inside.index");
}

bool observe_index(const struct scan *scan, struct checkout *checkout)
{
    const struct entry *index = written_index(scan, checkout);
    if (checkout->files_read)
        return true;
    if (!index)
        return checkout->files_read = observe_start_index(scan, checkout, &checkout->files);
    struct git git = git_view(scan, checkout->repository);
    const char *copy = copy_index(&git, scan, index);
    return checkout->files_read =
               copy && git_index_flags(&git, copy, checkout_host_file(checkout, ""),
                                       &checkout->files, &checkout->skipped);
}

bool observe_intended(const struct scan *scan, struct checkout *checkout)
{
    const struct entry *index = written_index(scan, checkout);
    if (!index)
        return true;
    struct git git = git_view(scan, checkout->repository);
    const char *copy = copy_index(&git, scan, index);
    checkout->intended = (struct map){0};
    return copy && git_index_intended(&git, copy, checkout_host_file(checkout, ""),
                                      &checkout->files, &checkout->intended);
}

/* `git status` rewrites the index too, but lists the same. */
static bool is_staged(const struct scan *scan, struct checkout *checkout)
{
    struct map start = {0};
    if (!written_index(scan, checkout))
        return false;
    return !observe_index(scan, checkout) || !observe_start_index(scan, checkout, &start) ||
           !map_equal(&start, &checkout->files);
}

/* Gives each checkout that was found since the start a HEAD that is as the host has it. */
static void add_heads(struct arena *arena, struct repository *repository)
{
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        if (checkout_head(checkout))
            continue;
        struct host_refs host = refs_of_host(repository->store->tools, repository->common);
        struct ref *head =
            repository_add(arena, repository, arena_printf(arena, "%sHEAD", checkout->prefix));
        head->base = head->inside = map_text(&host.values, head->name);
        repository_sort(repository);
        checkout->commit = checkout_tip(checkout);
    }
}

static const char *start_commit(const struct checkout *checkout)
{
    const struct ref *head = checkout_head(checkout);
    const struct ref *branch = repository_target(checkout->repository, head->base);
    return branch ? branch->base : text_after(head->base, "ref: ") ? "" : head->base;
}

static int observe(const struct scan *scan, struct repository *repository)
{
    struct arena *arena = scan->store->arena;
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        const struct entry *head = scan_find(scan, checkout_file(checkout, "HEAD"));
        checkout->removed = head && !S_ISREG(head->new);
    }
    const struct checkout *main = repository_checkout(repository, "");
    repository->missing = !main || main->removed;
    if (repository->late) {
        struct host_refs host = refs_of_host(repository->store->tools, repository->common);
        begin_late(arena, repository, &host);
    }
    add_heads(arena, repository);
    if (repository->running && !repository->missing && read_refs(scan, repository) < 0)
        return -ECANCELED;
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        if (repository->late)
            checkout->commit = start_commit(checkout);
        if (repository->running && !repository->missing && !checkout->removed)
            checkout->staged = is_staged(scan, checkout);
    }
    repository->running &= repository->missing;
    repository->late = false;
    return 0;
}

int observe_repositories(const struct scan *scan)
{
    int result = 0;
    discover_in_scan(scan);
    for (size_t i = 0; result == 0 && i < scan->store->repository_count; i++)
        result = observe(scan, scan->store->repositories[i]);
    return result;
}
