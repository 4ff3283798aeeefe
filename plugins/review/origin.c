#include "origin.h"

#include <fcntl.h>
#include <stdio.h>

#include "common/tree.h"
#include "layer.h"

enum { CHANGED_MAX = 5000, DELETED_MAX = 500, BYTES_MAX = 128 << 20, FROM_GIT_MAX = 200 };

/* The index of the repository that was asked last. */
struct lookup {
    const char *folder;
    struct git git;
    struct map files, edited;
    size_t asked;
};

static bool is_older(const char *path, int64_t since)
{
    struct stat status;
    return stat(path, &status) == 0 &&
           (int64_t)status.st_ctim.tv_sec * 1000000000 + status.st_ctim.tv_nsec < since;
}

/* The list of a work tree's edited files has the name of its git folder. */
void origin_keep_edits(struct store *store, const struct git_repository *repository)
{
    const char *index = store_file(store, "start", repository->folder);
    const char *list = store_file(store, "edits", repository->folder);
    struct git git = git_host_view(store->tools, repository->common);
    struct output names;
    if (!path_exists(index) ||
        !git_dirty(&git, index, repository->folder, repository->top, &names) ||
        folder_make(path_parent(store->arena, list)) < 0 ||
        tools_write(list, names.text, names.size) < 0) {
        unlink(list);
        return;
    }
    size_t count = 0, bytes = 0;
    for (const char *name = names.text;
         name < names.text + names.size && count++ < FROM_GIT_MAX && bytes < BYTES_MAX;
         name += strlen(name) + 1) {
        auto_arena struct arena scratch = {0};
        const char *path = path_join(&scratch, repository->top, name);
        const char *file = store_file(store, "edits", path);
        size_t size = 0;
        const char *text = layer_read(&scratch, AT_FDCWD, path, TEXT_MAX, &size);
        bytes += size;
        if (text && is_older(path, store->since) && tools_write(file, text, size) < 0)
            unlink(file);
    }
}

static bool read_edited(struct store *store, const char *folder, struct map *edited)
{
    char *names = NULL;
    size_t size = 0;
    if (file_read(store->arena, store_file(store, "edits", folder), 0, BYTES_MAX, &names, &size) <
        0)
        return false;
    *edited = map_of_names(store->arena, names, size);
    return true;
}

/* A later index may list the host's own change, which a merge would then take back. */
static void read_start_index(struct store *store, const struct git_repository *repository,
                             struct lookup *lookup)
{
    const char *index = store_file(store, "start", repository->folder);
    const char *current = path_join(store->arena, repository->folder, "index");
    *lookup = (struct lookup){repository->folder, .asked = lookup->asked};
    if (!path_exists(index))
        index = is_older(current, store->since) ? current : NULL;
    else if (!read_edited(store, repository->folder, &lookup->edited))
        index = NULL;
    lookup->git = git_host_view(store->tools, repository->common);
    if (index)
        git_index(&lookup->git, index, repository->folder, &lookup->files);
}

static char *from_git(const struct entry *entry, struct lookup *lookup, size_t *size)
{
    struct store *store = entry->store;
    struct git_repository repository;
    const char *path = entry_host_path(entry);
    if (store->since == 0 || lookup->asked++ >= FROM_GIT_MAX ||
        !git_repository_find(store->arena, path_parent(store->arena, path), &repository))
        return NULL;
    if (!text_equal(lookup->folder, repository.folder))
        read_start_index(store, &repository, lookup);
    const char *name = path_within(path, repository.top);
    if (map_get(&lookup->edited, name)) {
        char *text = NULL;
        file_read(store->arena, store_file(store, "edits", path), 0, TEXT_MAX, &text, size);
        return text;
    }
    const char *id = git_file_id(store->arena, map_get(&lookup->files, name));
    struct output blob;
    if (!id || git_run(&lookup->git, LIST("cat-file", "blob", id), NULL, &blob) != 0)
        return NULL;
    *size = blob.size;
    return blob.text;
}

static void keep_origins(const struct scan *scan, bool deleted, size_t files)
{
    struct store *store = scan->store;
    struct lookup lookup = {0};
    size_t bytes = 0;
    for (size_t i = 0; i < scan->count && files > 0 && bytes < BYTES_MAX; i++) {
        const struct entry *entry = scan->entries[i];
        if (!entry_pending(entry) || !S_ISREG(entry->old) || entry->old_size > TEXT_MAX ||
            S_ISREG(entry->new) == deleted)
            continue;
        auto_arena struct arena scratch = {0};
        const char *file = store_file(store, "base", entry->path), *text = NULL;
        bool known = map_get(&store->bases, entry->path);
        size_t size = 0;
        files--;
        if (!known)
            unlink(file);
        if (!entry->conflict && !path_exists(file))
            text = layer_read(&scratch, store->host, entry->path, TEXT_MAX, &size);
        else if (entry->conflict && !known)
            text = from_git(entry, &lookup, &size);
        bytes += size;
        if (text &&
            (folder_make(path_parent(&scratch, file)) < 0 || tools_write(file, text, size) < 0))
            unlink(file);
    }
}

void origin_update(const struct scan *scan)
{
    const struct store *store = scan->store;
    for (size_t i = 0; i < store->bases.count; i++) {
        const struct entry *entry = scan_find(scan, store->bases.items[i].key);
        if (!entry || !entry_pending(entry))
            unlink(store_file(store, "base", store->bases.items[i].key));
    }
    keep_origins(scan, false, CHANGED_MAX);
    keep_origins(scan, true, DELETED_MAX);
}

char *origin_read(const struct entry *entry, size_t *size)
{
    const struct store *store = entry->store;
    char *text = NULL;
    if (!map_get(&store->bases, entry->path) ||
        file_read(store->arena, store_file(store, "base", entry->path), 0, TEXT_MAX, &text, size) <
            0)
        return NULL;
    return text;
}

static const char *merge_texts(struct tools *tools, const char *const texts[static 3],
                               const size_t sizes[static 3])
{
    const char *files[3];
    for (size_t i = 0; i < COUNT(files); i++)
        if (strlen(texts[i]) != sizes[i] ||
            tools_write(files[i] = tools_scratch(tools), texts[i], sizes[i]) < 0)
            return NULL;
    struct git git = git_host_view(tools, NULL);
    bool clean =
        git_run(&git, LIST("merge-file", "-q", files[0], files[1], files[2]), NULL, NULL) == 0;
    return clean ? files[0] : NULL;
}

void origin_merge(struct entry *entry, const char *base, size_t size)
{
    const struct store *store = entry->store;
    auto_arena struct arena scratch = {0};
    bool mode_kept = text_after(entry->base, arena_printf(&scratch, "file %o ", entry->old));
    if (!entry->conflict || !base || !S_ISREG(entry->old) ||
        (entry->new && entry->new != entry->old && !mode_kept))
        return;
    size_t sizes[3] = {0, size, 0};
    const char *texts[3] = {layer_read(&scratch, store->host, entry->path, TEXT_MAX, &sizes[0]),
                            base,
                            layer_read(&scratch, store->upper, entry->path, TEXT_MAX, &sizes[2])};
    if (!texts[0])
        return;
    bool unchanged = sizes[0] == size && memcmp(texts[0], base, size) == 0;
    if (unchanged || (texts[2] && (entry->merged = merge_texts(store->tools, texts, sizes))))
        entry->conflict = false;
}

void origin_merge_kept(struct entry *entry)
{
    size_t size = 0;
    const char *base = entry->conflict && !entry->git_data ? origin_read(entry, &size) : NULL;
    origin_merge(entry, base, size);
}

int origin_write_merged(const struct entry *entry, int folder, const char *name)
{
    char *text = NULL;
    size_t size = 0;
    auto_arena struct arena scratch = {0};
    int result = file_read(&scratch, entry->merged, 0, 2 * (size_t)TEXT_MAX, &text, &size);
    auto_close int fd = result < 0 ? -1 : tree_open(folder, name, O_WRONLY | O_TRUNC);
    if (result == 0)
        result = fd < 0 ? -errno : file_write_all(fd, text, size);
    return result;
}

static bool take_merged(const struct entry *entry)
{
    const struct store *store = entry->store;
    const char *path = tools_scratch(store->tools), *draft = path_name(path);
    const char *name = path_name(entry->path);
    auto_close int scratch = open(path_parent(store->arena, path), O_DIRECTORY | O_CLOEXEC);
    auto_close int folder = tree_open_parent(store->upper, entry->path);
    if (scratch < 0 || folder < 0 || layer_copy(folder, name, scratch, draft) < 0 ||
        origin_write_merged(entry, scratch, draft) < 0)
        return false;
    auto_close int fd = tree_open(scratch, draft, O_RDONLY);
    return fd >= 0 && fsync(fd) == 0 && renameat(scratch, draft, folder, name) == 0;
}

/* Where the sandbox has moved HEAD or staged something, its files rest on the older commit. */
bool origin_catch_up(const struct scan *scan)
{
    struct store *store = scan->store;
    bool any = false;
    for (struct pair *base = store->bases.items; base < store->bases.items + store->bases.count;
         base++) {
        struct entry *entry = scan_find(scan, base->key);
        if (!entry || !entry_pending(entry) || entry->checkout || entry->repository)
            continue;
        origin_merge_kept(entry);
        if (!entry->merged || !take_merged(entry))
            continue;
        unlink(store_file(store, "base", entry->path));
        base->value = entry->state;
        any = true;
    }
    return any;
}
