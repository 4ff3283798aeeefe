#include "history.h"

#include <inttypes.h>
#include <limits.h>

#include "plumbing.h"
#include "refs.h"
#include "repositories.h"

enum { PATHS_AT_ONCE = 400, SKIP_WORKTREE = 1 << 30 };

/* What git has for one path. */
struct file {
    const char *name;
    const char *staged, *head, *launch; /* objects, or NULL */
    uint64_t changed, size;             /* of the file that git last wrote or staged */
    bool sparse, unmerged;
};

/* Files of one work tree. */
struct batch {
    struct git_repository git;
    struct strings names;
    struct map files;
};

struct batches {
    const struct scope *scope;
    struct batch **items;
    size_t count;
    struct map by_path; /* to a batch */
};

static bool find_work_tree(struct arena *arena, const char *path, struct git_repository *git)
{
    if (strstr(path, "/.git/") || text_ends(path, "/.git"))
        return false;
    while (!text_equal(path, "/"))
        if (git_repository_at(arena, path = path_parent(arena, path), git))
            return true;
    return false;
}

static void add_path(struct batches *batches, const char *path)
{
    struct arena *arena = hutch_arena(batches->scope->h);
    struct git_repository git;
    if (map_get(&batches->by_path, path) || !find_work_tree(arena, path, &git))
        return;
    struct batch *batch = NULL;
    for (size_t i = 0; i < batches->count; i++)
        if (text_equal(batches->items[i]->git.top, git.top) &&
            batches->items[i]->names.count < PATHS_AT_ONCE)
            batch = batches->items[i];
    if (!batch) {
        batch = *ARENA_PUSH(arena, batches->items, batches->count) =
            arena_alloc(arena, sizeof *batch);
        batch->git = git;
    }
    struct file *file = arena_alloc(arena, sizeof *file);
    file->name = path_within(path, git.top);
    strings_add(arena, &batch->names, file->name);
    map_put(arena, &batch->files, file->name, file);
    map_put(arena, &batches->by_path, path, batch);
}

/* Takes "MODE OBJECT STAGE\tPATH" with `word` 1, or "MODE TYPE OBJECT\tPATH" with 2. */
static struct file *take_line(struct arena *arena, const struct batch *batch, const char *line,
                              size_t word, const char **object)
{
    const char *tab = strchr(line, '\t');
    struct strings words = text_split(arena, line, " \t");
    *object = words.count > word ? words.items[word] : NULL;
    return tab ? map_get(&batch->files, git_unquote(arena, tab + 1)) : NULL;
}

static void take_detail(struct file *file, const char *line)
{
    const char *changed = text_after(line, "  ctime: "), *size = text_after(line, "  size: ");
    const char *flags = strstr(line, "flags: ");
    char *end = NULL;
    if (changed) {
        time_t seconds = strtol(changed, &end, 10);
        file->changed = time_of((struct timespec){seconds, *end ? strtol(end + 1, NULL, 10) : 0});
    }
    if (size)
        file->size = strtoull(size, NULL, 10);
    if (flags)
        file->sparse = strtoull(flags + strlen("flags: "), NULL, 16) & SKIP_WORKTREE;
}

static void read_index(const struct scope *scope, const struct batch *batch)
{
    const char *const *lines = git_lines(
        scope, &batch->git, LIST("ls-files", "-s", "--debug", "--"), batch->names.items, NULL);
    struct file *file = NULL;
    for (const char *object; lines && *lines; lines++) {
        if (**lines != ' ' &&
            (file = take_line(hutch_arena(scope->h), batch, *lines, 1, &object))) {
            file->staged = object;
            file->unmerged = !strstr(*lines, " 0\t");
        } else if (file) {
            take_detail(file, *lines);
        }
    }
}

static void read_tree(const struct scope *scope, const struct batch *batch, const char *launch)
{
    const char *const *lines =
        git_lines(scope, &batch->git, LIST("ls-tree", "-r", launch ? launch : "HEAD", "--"),
                  batch->names.items, NULL);
    for (const char *object; lines && *lines; lines++) {
        struct file *file = take_line(hutch_arena(scope->h), batch, *lines, 2, &object);
        if (file)
            *(launch ? &file->launch : &file->head) = object;
    }
}

static void read_batches(const struct batches *batches)
{
    for (size_t i = 0; i < batches->count; i++) {
        read_index(batches->scope, batches->items[i]);
        read_tree(batches->scope, batches->items[i], NULL);
    }
}

static struct file *file_at(const struct batch *batch, const char *path)
{
    return batch ? map_get(&batch->files, path_within(path, batch->git.top)) : NULL;
}

static bool is_blob(const struct scope *scope, const struct batch *batch, const char *object,
                    const struct version *version)
{
    return object && version->bytes && strlen(version->bytes) == version->size &&
           text_equal(git_blob(scope, &batch->git, object), version->bytes);
}

/* The index vouches for a file that git has filtered, as for its line ends. The sandbox could forge
 * that, but could as well commit the file. */
static bool is_version(const struct scope *scope, const struct batch *batch,
                       const struct file *file, const char *object, const struct version *now)
{
    return now->mode && ((text_equal(file->staged, object) && file->changed == now->changed &&
                          file->size == now->size) ||
                         is_blob(scope, batch, object, now));
}

/* Withholding such a file would make the commit that ends the merge undo the other side's work. */
static bool is_merging(const struct scope *scope, const struct batch *batch,
                       const struct file *file, const struct version *now)
{
    bool unfinished = false;
    for (const char *const *name = LIST("MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD",
                                        "REVERT_HEAD", "rebase-merge", "rebase-apply");
         *name && !unfinished; name++)
        unfinished = path_exists(path_join(scope->arena, batch->git.folder, *name));
    return file->unmerged ||
           (unfinished && file->staged && is_version(scope, batch, file, file->staged, now));
}

static const char *head_at_launch(struct arena *arena, const struct record *record,
                                  const struct batch *batch)
{
    for (size_t i = 0; i < record->repository_count; i++) {
        const struct recorded_repository *known = &record->repositories[i];
        if (known->refs && text_equal(known->git.folder, batch->git.folder)) {
            struct refs refs = refs_read(arena, &known->git, known->refs);
            return map_get(&refs.objects, "HEAD");
        }
    }
    return NULL;
}

void history_track(const struct scope *scope, const struct changes *changes)
{
    struct arena *arena = hutch_arena(scope->h);
    struct batches batches = {scope};
    struct map launch_read = {0};
    for (size_t i = 0; i < changes->count; i++)
        add_path(&batches, changes->items[i].path);
    read_batches(&batches);
    for (struct change *at = changes->items; at && at < changes->items + changes->count; at++) {
        const struct batch *batch = map_get(&batches.by_path, at->path);
        const struct file *file = file_at(batch, at->path);
        if (!file)
            continue;
        at->git = (struct tracking){file->staged, file->head,
                                    is_version(scope, batch, file, file->head, &at->now),
                                    .sparse = file->sparse};
        at->git.merging = at->kind >= KIND_CHECKED && !at->git.is_head &&
                          is_merging(scope, batch, file, &at->now);
        if (at->git.is_head && at->kind < KIND_CHECKED &&
            map_add(arena, &launch_read, arena_printf(arena, "%p", (void *)batch))) {
            const char *launch = head_at_launch(arena, at->record, batch);
            if (launch)
                read_tree(scope, batch, launch);
        }
        at->git.was_head = text_equal(file->launch, file->head);
    }
}

static void add_unseen(const struct scope *scope, struct unseens *found, const char *path,
                       const char *where)
{
    if (!path || !is_excepted(scope, path))
        *ARENA_PUSH(hutch_arena(scope->h), found->items, found->count) =
            (struct unseen){path, where};
}

void history_staged(const struct scope *scope, const struct records *records,
                    const struct strings *paths, struct unseens *found)
{
    struct batches batches = {scope};
    for (size_t i = 0; i < paths->count; i++)
        add_path(&batches, paths->items[i]);
    read_batches(&batches);
    for (const char *const *path = strings_list(paths); *path; path++) {
        const struct batch *batch = map_get(&batches.by_path, *path);
        const struct file *file = file_at(batch, *path);
        const struct record *record = record_for(records, *path);
        const struct entry *entry = record ? map_get(&record->entry_by_path, *path) : NULL;
        if (file && file->staged && !text_equal(file->staged, file->head) &&
            !(entry && is_blob(scope, batch, file->staged, &entry->version)))
            add_unseen(scope, found, *path, "git's index");
    }
}

/* Input for diff-tree: each moved ref against its old commit, and each commit that is new. */
static bool list_commits(const struct scope *scope, const struct git_repository *git,
                         uint64_t since, const struct refs *old, const struct refs *now,
                         struct buffer *commits)
{
    auto_buffer struct buffer range = {0};
    for (const char *const *name = strings_list(&now->names); *name; name++) {
        const char *object = map_get(&now->objects, *name), *was = map_get(&old->objects, *name);
        if (text_equal(object, was))
            continue;
        buffer_printf(&range, "%s\n", object);
        if (was && text_after(*name, "refs/") && !text_after(*name, "refs/stash"))
            buffer_printf(commits, "%s %s\n", object, was);
    }
    bool partial = old->partial || now->partial;
    if (range.size == 0 && !partial)
        return true;
    for (const char *const *name = strings_list(&old->names); *name; name++)
        buffer_printf(&range, "^%s\n", (const char *)map_get(&old->objects, *name));
    /* Where the old refs are not all known, the commits' dates must do. */
    const char *date = hutch_format(scope->h, "--max-age=%" PRIu64, since / 1000000000);
    const char *const *lines =
        git_lines(scope, git, LIST("rev-list", "--ignore-missing", "--stdin"),
                  partial ? LIST("--all", date) : NULL, buffer_text(&range));
    for (const char *const *line = lines; line && *line; line++)
        buffer_printf(commits, "%s\n", *line);
    return lines != NULL;
}

static const char *name_commit(const struct scope *scope, const struct refs *old,
                               const struct refs *now, const char *commit)
{
    for (const char *const *name = strings_list(&now->names); *name; name++)
        if (text_after(*name, "refs/") && text_equal(map_get(&now->objects, *name), commit) &&
            !text_equal(map_get(&old->objects, *name), commit))
            return *name;
    return hutch_format(scope->h, "commit %.12s", commit);
}

/* Git inside renames a branch first, and only then finds that it cannot write this HEAD. */
static void name_stranded_worktrees(const struct scope *scope, const char *common,
                                    const struct refs *old, const struct refs *now)
{
    struct arena *arena = hutch_arena(scope->h);
    const char *list = path_join(arena, common, "worktrees");
    struct strings names = {0};
    folder_list(arena, list, &names);
    for (size_t i = 0; i < names.count && !now->partial; i++) {
        const char *folder = path_join(arena, list, names.items[i]);
        char *head = NULL;
        const char *pointer = git_pointer_read(arena, path_join(arena, folder, "gitdir"), "");
        if (!pointer || !is_hidden_worktree(scope, folder) ||
            file_read(arena, path_join(arena, folder, "HEAD"), 0, PATH_MAX, &head, NULL) < 0)
            continue;
        const char *branch = text_after(text_trim(arena, head), "ref: ");
        if (branch && map_get(&old->objects, branch) && !map_get(&now->objects, branch))
            hutch_say(scope->h, HUTCH_WARNING,
                      "guard: the worktree %s is on %s, which is gone; if that was renamed, run "
                      "`git symbolic-ref HEAD refs/heads/NEW` there",
                      path_parent(arena, pointer), branch);
    }
}

static void compare_refs(const struct scope *scope, const struct recorded_repository *known,
                         uint64_t since, struct unseens *found)
{
    struct arena *arena = hutch_arena(scope->h);
    const char *snapshot = refs_snapshot(arena, &known->git), *commit = "";
    if (text_equal(snapshot, known->refs) || !path_exists(known->git.top) ||
        !path_exists(known->git.folder))
        return;
    struct refs old = refs_read(arena, &known->git, known->refs);
    struct refs now = refs_read(arena, &known->git, snapshot);
    name_stranded_worktrees(scope, known->git.common, &old, &now);
    auto_buffer struct buffer commits = {0};
    bool listed = list_commits(scope, &known->git, since, &old, &now, &commits);
    const char *const *lines =
        commits.size == 0 ? LIST(NULL)
                          : git_lines(scope, &known->git,
                                      LIST("diff-tree", "--stdin", "-r", "-c", "--root", "--raw",
                                           "--no-renames", "--no-ext-diff", "--no-textconv"),
                                      NULL, commits.bytes);
    if (!listed || !lines)
        add_unseen(scope, found, NULL, known->git.folder);
    for (; lines && *lines; lines++) {
        const char *tab = strchr(*lines, '\t'), *name = tab ? git_unquote(arena, tab + 1) : NULL;
        if (**lines != ':')
            commit = *lines;
        else if (name && tab[-1] != 'D' && names_run(&scope->names, name))
            add_unseen(scope, found, path_join(arena, known->git.top, name),
                       name_commit(scope, &old, &now, commit));
    }
}

void history_refs(const struct scope *scope, const struct records *records, struct unseens *found)
{
    for (const struct record *at = records->items; at && at < records->items + records->count; at++)
        for (size_t i = 0; i < at->repository_count; i++)
            if (at->repositories[i].refs &&
                !refs_are_untouched(&at->repositories[i].git, at->repositories[i].refs, at->since))
                compare_refs(scope, &at->repositories[i], at->since, found);
}
