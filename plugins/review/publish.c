#include "publish.h"

#include <fcntl.h>

#include "locks.h"
#include "observe.h"

#define REASON "hutch review"

static bool is_stash(const struct update *update)
{
    return ref_is_stash(&(struct ref){update->name});
}

static bool is_head(const struct update *update)
{
    return ref_is_head(&(struct ref){update->name});
}

/* Git cannot delete a/b and make a in one transaction. */
static bool makes_room(const struct updates *updates, const struct update *update)
{
    for (size_t i = 0; !*update->new &&i < updates->count; i++)
        if (judge_clash(updates->items[i].name, update->name))
            return true;
    return false;
}

/* Each ref moves only from the value that was judged. */
static bool run_transaction(struct git *git, const struct updates *updates, bool early)
{
    auto_buffer struct buffer input = {0};
    for (const struct update *at = updates->items; at < updates->items + updates->count; at++) {
        if (is_stash(at) || is_head(at) || text_after(at->new, "ref: ") ||
            early != (makes_room(updates, at) || (*at->new &&text_after(at->name, REPLACED_REFS))))
            continue;
        const char *verb = !*at->old ? "create" : *at->new ? "update" : "delete";
        buffer_printf(&input, "%s %s", verb, at->name);
        for (const char *const *id = LIST(at->new, at->old); *id; id++)
            if (git_is_id(*id))
                buffer_printf(&input, " %s", *id);
        buffer_add_text(&input, "\n");
    }
    return input.size == 0 ||
           git_text(git, LIST("update-ref", "--no-deref", "-m", REASON, "--stdin"), &input);
}

static bool set_ref(struct git *git, const char *name, const char *value)
{
    const char *target = text_after(value, "ref: ");
    return git_text(git,
                    target ? LIST("symbolic-ref", "-m", REASON, name, target)
                           : LIST("update-ref", "--no-deref", "-m", REASON, name, value),
                    NULL);
}

static bool drop_stash(struct git *git, const char *name)
{
    struct arena *arena = git->tools->arena;
    struct host_refs host = refs_of_host(git->tools, git->folder);
    if ((git->error = host.error))
        return false;
    const char *note = map_get(&host.notes, name);
    size_t newer = 0;
    for (size_t i = 0; note && i < host.notes.count; i++)
        newer += strcmp(host.notes.items[i].value, note) > 0;
    if (note && host.notes.count == 1)
        return git_text(git, LIST("update-ref", "-d", "refs/stash"), NULL);
    const char *place = arena_printf(arena, "refs/stash@{%zu}", newer);
    return !note ||
           git_text(git, LIST("reflog", "delete", "--updateref", "--rewrite", place), NULL);
}

static bool write_stashes(struct git *git, const struct updates *updates)
{
    struct map added = {0};
    bool done = true;
    for (const struct update *at = updates->items; done && at < updates->items + updates->count;
         at++)
        if (is_stash(at) && *at->new)
            map_add(git->tools->arena, &added, at->note ? at->note : "", at->new);
        else if (is_stash(at))
            done = drop_stash(git, at->name);
    map_sort(&added);
    for (size_t i = 0; done && i < added.count; i++) {
        const char *message = text_after(strchr(added.items[i].key, '\t'), "\t");
        done = git_text(git,
                        LIST("update-ref", "--create-reflog", "-m",
                             message && *message ? message : REASON, "refs/stash",
                             added.items[i].value),
                        NULL);
    }
    return done;
}

/* core.hooksPath does not stop the hooks that a configuration defines, so each is turned off. */
static bool turn_off_hooks(struct git *git)
{
    struct arena *arena = git->tools->arena;
    struct output keys;
    struct strings env = {0};
    size_t count = 0;
    git->env = NULL;
    int status = git_run(git, LIST("config", "-z", "--name-only", "--get-regexp", "^hook\\..*\\."),
                         NULL, &keys);
    for (const char *key = keys.text; key < keys.text + keys.size; key += strlen(key) + 1) {
        strings_add(arena, &env,
                    arena_printf(arena, "GIT_CONFIG_KEY_%zu=%.*s.enabled", count,
                                 (int)(strrchr(key, '.') - key), key));
        strings_add(arena, &env, arena_printf(arena, "GIT_CONFIG_VALUE_%zu=false", count++));
    }
    strings_add(arena, &env, arena_printf(arena, "GIT_CONFIG_COUNT=%zu", count));
    git->env = env.items;
    return status == 0 || status == 1;
}

static bool write_refs(struct git *git, const struct updates *updates)
{
    bool done = turn_off_hooks(git) && run_transaction(git, updates, true) &&
                run_transaction(git, updates, false) && write_stashes(git, updates);
    for (const struct update *at = updates->items; done && at < updates->items + updates->count;
         at++)
        if (!is_head(at) && text_after(at->new, "ref: "))
            done = set_ref(git, at->name, at->new);
    return done;
}

bool publish_in_view(struct git *view, const struct updates *updates)
{
    bool done = write_refs(view, updates);
    for (const struct update *at = updates->items; done && at < updates->items + updates->count;
         at++) {
        struct arena *arena = view->tools->arena;
        struct git own = *view;
        own.folder = path_parent(arena, path_join(arena, view->folder, at->name));
        done = !is_head(at) || set_ref(&own, "HEAD", at->new);
        view->error = own.error;
    }
    return done;
}

/* Without its flag, a file outside a sparse checkout would look deleted. */
static bool keep_sparse(struct git *git, const struct checkout *checkout)
{
    struct arena *arena = git->tools->arena;
    auto_buffer struct buffer names = {0};
    struct stat status;
    for (size_t i = 0; i < checkout->updates.count; i++) {
        const struct pair *update = &checkout->updates.items[i];
        if (text_ends(update->value, " 0") &&
            lstat(path_join(arena, checkout->top, update->key), &status) < 0 &&
            map_get(&checkout->skipped, update->key))
            buffer_add(&names, update->key, strlen(update->key) + 1);
    }
    return names.size == 0 ||
           git_text(git, LIST("update-index", "--skip-worktree", "-z", "--stdin"), &names);
}

/* Git announces only a file that is there. Nothing of its content is read. */
static bool keep_intended(struct git *git, const struct checkout *checkout)
{
    struct arena *arena = git->tools->arena;
    auto_buffer struct buffer names = {0};
    for (size_t i = 0; i < checkout->intended.count; i++) {
        const char *name = checkout->intended.items[i].key;
        const char *path = path_join(arena, checkout->top, name);
        if (*map_text(&checkout->updates, name) && text_equal(path_real(arena, path), path) &&
            path_exists(path) && !path_is_folder(path))
            buffer_add(&names, name, strlen(name) + 1);
    }
    struct git adder = *git;
    adder.start = checkout->top;
    adder.env = LIST("GIT_LITERAL_PATHSPECS=1");
    const char *const *words =
        LIST("add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul");
    bool done = names.size == 0 || git_text(&adder, words, &names);
    git->error = adder.error;
    return done;
}

/* The host's own index is changed, so no flag or file time of the sandbox's hides a file. */
static const char *write_index(struct updates *updates, struct checkout *checkout)
{
    struct git git = updates->git;
    struct arena *arena = git.tools->arena;
    auto_buffer struct buffer input = {0};
    for (size_t i = 0; i < checkout->updates.count; i++) {
        const struct pair *update = &checkout->updates.items[i];
        struct strings stages = text_split(arena, update->value, "\n");
        buffer_printf(&input, "0 %0*d\t%s%c", git_id_digits(&git), 0, update->key, '\0');
        for (size_t j = 0; j < stages.count && !map_get(&checkout->intended, update->key); j++)
            buffer_printf(&input, "%s\t%s%c", stages.items[j], update->key, '\0');
    }
    const char *index = checkout_host_file(checkout, "index"), *file = NULL;
    if (input.size > 0) {
        file = path_join(arena, git.folder, "index");
        unlink(file);
        if (!git_copy_in(&git, AT_FDCWD, index, "index") && path_exists(index))
            return "the index could not be copied";
        if (!git_text(&git, LIST("update-index", "-z", "--index-info"), &input) ||
            !keep_sparse(&git, checkout) || !keep_intended(&git, checkout))
            return git.error;
    }
    int result = locks_release_index(checkout, file);
    return result < 0 ? strerror(-result) : NULL;
}

static void write_checkout(struct git *git, struct updates *updates, struct checkout *checkout)
{
    struct ref *head = checkout_head(checkout);
    git->folder = checkout_host_file(checkout, "");
    const char *error = write_index(updates, checkout);
    if (!error && checkout->outcome == CHECKOUT_FOLLOWS && !text_equal(head->host, head->inside) &&
        !(turn_off_hooks(git) && set_ref(git, "HEAD", head->inside)))
        error = git->error;
    if (error)
        checkout->group.obstacle =
            arena_printf(git->tools->arena, "%s; mend that and apply again", error);
    checkout->done = !error;
}

static const char *const *lock_paths(const struct updates *updates)
{
    const struct repository *repository = updates->repository;
    struct arena *arena = repository->store->arena;
    struct strings paths = {0};
    for (const char *const *name = LIST("packed-refs.lock", "packed-refs.new", "HEAD.lock",
                                        "refs/stash.lock", "logs/refs/stash.lock");
         *name; name++)
        strings_add(arena, &paths, path_join(arena, repository->common, *name));
    for (size_t i = 0; i < updates->count; i++)
        strings_add(arena, &paths,
                    arena_printf(arena, "%s/%s.lock", repository->common, updates->items[i].name));
    for (size_t i = 0; i < repository->checkout_count; i++)
        strings_add(arena, &paths,
                    checkout_host_file(repository->checkouts[i], "reftable/tables.list.lock"));
    return paths.items;
}

static void mark_refs(const struct repository *repository, const char *obstacle)
{
    for (size_t i = 0; i < repository->ref_count; i++) {
        struct ref *ref = &repository->refs[i];
        if (!ref->selected || !ref_changed(ref) || ref_is_head(ref) || ref->obstacle)
            continue;
        ref->obstacle = obstacle;
        ref->done = !obstacle && !(ref->group && ref->group->obstacle);
    }
}

void publish(struct updates *updates)
{
    const struct repository *repository = updates->repository;
    const struct store *store = repository->store;
    auto_close int list = updates->count > 0 ? locks_announce(store, lock_paths(updates)) : -1;
    struct git git = {store->tools, repository->common, .start = "/", .keep = list < 0 ? 0 : list};
    const char *error = NULL;
    if (updates->count > 0)
        error = list < 0 ? strerror(-list) : write_refs(&git, updates) ? NULL : git.error;
    error = error ? arena_printf(store->arena, "%s; mend that and apply again", error) : NULL;
    mark_refs(repository, error);
    for (size_t i = 0; i < repository->checkout_count; i++) {
        struct checkout *checkout = repository->checkouts[i];
        if (update_wants(checkout) && error)
            checkout->group.obstacle = error;
        else if (update_wants(checkout))
            write_checkout(&git, updates, checkout);
    }
    close_fd(&list);
    (git.killed ? locks_clear_announced : locks_withdraw)(store);
}
