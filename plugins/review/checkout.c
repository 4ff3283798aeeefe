#include "checkout.h"

#include <fcntl.h>

#include "common/tree.h"
#include "observe.h"
#include "origin.h"

struct plan {
    struct git *git;
    struct arena *arena;
    struct checkout *checkout;
    struct entry **entries; /* its pending, tracked working files */
    size_t count;
    struct map hashes; /* of those in the layer, as values of an index */
    struct map base;   /* the index that the sandbox's changes are measured from */
    struct map host, host_tree;
};

static const char *name_of(const struct plan *plan, const struct entry *entry)
{
    return path_within(entry_host_path(entry), plan->checkout->top);
}

static void add_hash(struct plan *plan, const struct entry *entry, const char *id)
{
    const char *mode = entry->new &S_IXUSR ? "100755" : "100644";
    map_add(plan->arena, &plan->hashes, name_of(plan, entry),
            arena_printf(plan->arena, "%s %s 0", S_ISLNK(entry->new) ? "120000" : mode, id));
}

/* No filter runs, so a file that one changes, as LFS does, never equals its blob. */
static void hash_files(struct plan *plan)
{
    auto_buffer struct buffer paths = {0};
    struct entry **hashed = NULL;
    size_t count = 0;
    for (size_t i = 0; i < plan->count; i++) {
        struct entry *entry = plan->entries[i];
        const char *path =
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): no entry of a plan is NULL */
            arena_printf(plan->arena, "%s/upper/%s", entry->store->path, entry->path);
        const char *link = S_ISLNK(entry->new) ? tree_link(plan->arena, AT_FDCWD, path) : NULL;
        if (link && tools_write(path = tools_scratch(entry->store->tools), link, strlen(link)) < 0)
            continue;
        if ((!link && !S_ISREG(entry->new)) || strpbrk(path, "\r\n"))
            continue;
        buffer_printf(&paths, "%s\n", path);
        *ARENA_PUSH(plan->arena, hashed, count) = entry;
    }
    const char *const *words = LIST("hash-object", "--no-filters", "--stdin-paths");
    struct strings ids =
        text_split(plan->arena, count ? git_text(plan->git, words, &paths) : NULL, "\n");
    for (size_t i = 0; i < count && ids.count == count; i++)
        add_hash(plan, hashed[i], ids.items[i]);
    map_sort(&plan->hashes);
}

/* Where the host's files are at a commit that the sandbox built on, that is their base. */
static void merge_against(struct plan *plan, const struct map *tree)
{
    for (size_t i = 0; i < plan->count; i++) {
        struct entry *entry = plan->entries[i];
        const char *id = git_file_id(plan->arena, map_get(tree, name_of(plan, entry)));
        struct output blob;
        if (id && entry->conflict && !entry->carried && entry->old_size <= TEXT_MAX &&
            git_run(plan->git, LIST("cat-file", "blob", id), NULL, &blob) == 0)
            origin_merge(entry, blob.text, blob.size);
    }
}

/* Marks the files that are as the sandbox's last commit has them. Returns the number of others. */
static size_t mark_carried(struct plan *plan, const struct map *tip, const struct map *first)
{
    size_t left = 0;
    for (size_t i = 0; i < plan->count; i++) {
        struct entry *entry = plan->entries[i];
        const char *name = name_of(plan, entry), *committed = map_get(tip, name);
        if (entry->held || S_ISDIR(entry->new ? entry->new : entry->old))
            continue;
        entry->carried = entry->new ? text_equal(map_get(&plan->hashes, name), committed)
                                    : !committed &&map_get(first, name);
        left += !entry->carried;
    }
    return left;
}

/* A folder goes the way of its files, and one that replaces a file with the last of them. */
static void carry_folders(const struct changes *changes, const struct checkout *checkout)
{
    for (size_t i = changes->count; i-- > 0;) {
        const struct entry *entry = changes->entries[i];
        if (entry->checkout == checkout && entry->carried && entry->parent)
            entry->parent->carried |= entry->parent->differs &&
                                      entry->parent->checkout == checkout &&
                                      !(entry->parent->new && !S_ISDIR(entry->parent->new));
    }
    for (size_t i = changes->count; i-- > 0;) {
        const struct entry *entry = changes->entries[i];
        if (entry->checkout == checkout && entry_pending(entry) && !entry->carried &&
            entry->parent && (entry->new || !entry->parent->new))
            entry->parent->carried = false;
    }
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        if (entry->checkout == checkout && entry->parent && entry->parent->carried && !entry->new)
            entry->carried = true;
    }
}

static const char *plan_apart(struct plan *plan, const struct changes *changes)
{
    struct checkout *checkout = plan->checkout;
    const char *commit = checkout_tip(checkout);
    struct map tip = {0}, first = plan->base;
    if (checkout->repository->store->undoes)
        return "HEAD has moved since";
    if (!git_tree(plan->git, commit, &tip))
        return plan->git->error;
    hash_files(plan);
    size_t left = mark_carried(plan, &tip, &first);
    carry_folders(changes, checkout);
    plan->base = checkout->staged ? tip : checkout->files;
    if (!*commit || git_contains(plan->git, checkout->host_commit, commit)) {
        merge_against(plan, &tip);
        return NULL;
    }
    if (left == 0 && !checkout->busy && map_equal(&plan->base, &checkout->files))
        return NULL;
    return "they were not committed, and build on commits that your HEAD lacks; merge those and "
           "apply again, or name the files";
}

static const struct entry *find_entry(const struct plan *plan, const char *name)
{
    for (size_t i = 0; i < plan->count; i++)
        if (text_equal(name_of(plan, plan->entries[i]), name))
            return plan->entries[i];
    return NULL;
}

/* Both sides changed a path in the index. Returns the value that stays, or NULL if either choice
 * would lose something. */
static const char *settle_both(struct plan *plan, const char *name, const char *inside)
{
    const struct checkout *checkout = plan->checkout;
    const char *host = map_text(&plan->host, name);
    const struct entry *entry = find_entry(plan, name);
    if (checkout->index_forced || (entry && entry->forced))
        return inside;
    if (checkout->outcome == CHECKOUT_FOLLOWS)
        return text_equal(host, map_text(&plan->host_tree, name)) ? inside : NULL;
    if (plan->hashes.count == 0)
        hash_files(plan);
    return !entry || text_equal(inside, map_text(&plan->hashes, name)) ? host : NULL;
}

static const char *merge_indexes(struct plan *plan)
{
    struct checkout *checkout = plan->checkout;
    struct strings names = map_keys(plan->arena, &plan->base, &checkout->files);
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i], *inside = map_text(&checkout->files, name);
        const char *base = map_text(&plan->base, name), *host = map_text(&plan->host, name);
        if (text_equal(inside, base) || text_equal(inside, host))
            continue;
        const char *value = text_equal(host, base) ? inside : settle_both(plan, name, inside);
        if (!value)
            return arena_printf(plan->arena,
                                "you have staged another version of %s; commit or unstage it, and "
                                "apply again",
                                name);
        if (value != host)
            map_add(plan->arena, &checkout->updates, name, value);
    }
    return NULL;
}

/* overlayfs may go on showing a file that the host has replaced, beside the host's new commit. */
static const char *find_stale_file(struct plan *plan)
{
    const struct checkout *checkout = plan->checkout;
    struct map start = {0}, tip = {0};
    if (!checkout->commit || !git_tree(plan->git, checkout->commit, &start) ||
        !git_tree(plan->git, checkout_tip(checkout), &tip))
        return NULL;
    struct strings names = map_keys(plan->arena, &start, &plan->host_tree);
    for (const char *const *name = strings_list(&names); *name; name++) {
        const char *old = map_text(&start, *name);
        if (!text_equal(old, map_text(&plan->host_tree, *name)) &&
            text_equal(old, map_text(&tip, *name)) && !find_entry(plan, *name))
            return arena_printf(plan->arena,
                                "the sandbox did not see your commit's change to %s, and its own "
                                "commits take that back; merge those and restore the file, or "
                                "discard them",
                                *name);
    }
    return NULL;
}

static const char *make_plan(struct plan *plan, const struct changes *changes)
{
    struct checkout *checkout = plan->checkout;
    const struct scan *scan = checkout->repository->scan;
    if (!observe_index(scan, checkout) || !observe_intended(scan, checkout) ||
        !observe_start_index(scan, checkout, &plan->base))
        return "git cannot read the index";
    if (!git_index(plan->git, checkout_host_file(checkout, "index"),
                   checkout_host_file(checkout, ""), &plan->host) ||
        !git_tree(plan->git, checkout->host_commit, &plan->host_tree))
        return plan->git->error;
    const char *obstacle = checkout->outcome == CHECKOUT_APART ? plan_apart(plan, changes) : NULL;
    if (checkout->outcome == CHECKOUT_FOLLOWS && !scan->store->undoes &&
        !text_equal(checkout->host_commit, checkout->commit) &&
        git_contains(plan->git, checkout_tip(checkout), checkout->host_commit)) {
        merge_against(plan, &plan->host_tree);
        obstacle = find_stale_file(plan);
    }
    return obstacle || !checkout->staged ? obstacle : merge_indexes(plan);
}

void checkout_plan(struct git *git, const struct changes *changes, struct checkout *checkout)
{
    struct plan plan = {git, changes->tools->arena, checkout};
    if (!checkout->top || checkout->group.obstacle)
        return;
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        if (entry->checkout == checkout && entry->tracked && entry_pending(entry) &&
            entry->repository != checkout->repository)
            *ARENA_PUSH(plan.arena, plan.entries, plan.count) = entry;
    }
    checkout->group.obstacle = make_plan(&plan, changes);
}
