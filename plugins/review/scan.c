#include "scan.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/xattr.h>

#include "common/tree.h"

/* Each level holds two descriptors, and a path must fit in one system call. */
enum { DEPTH_MAX = 256, FOLDER_PATH_MAX = PATH_MAX - NAME_MAX - 2 };

/* One folder, on both sides. */
struct level {
    struct entry *entry;
    int upper, host; /* -1 where that side has no folder */
    unsigned depth;
    bool hides;    /* the host's names here are gone unless the layer has them */
    bool replaced; /* the host made or moved this folder during the run */
};

static int64_t nanoseconds(struct statx_timestamp time)
{
    int64_t whole = 0;
    if (__builtin_mul_overflow(time.tv_sec, 1000000000, &whole) || whole > INT64_MAX - 1000000000)
        return time.tv_sec < 0 ? INT64_MIN : INT64_MAX;
    return whole + time.tv_nsec;
}

/* An absent name gives a mode of 0. */
static int look(int folder, const char *name, struct statx *status)
{
    *status = (struct statx){0};
    if (folder < 0 ||
        statx(folder, name, AT_SYMLINK_NOFOLLOW, STATX_BASIC_STATS | STATX_BTIME, status) == 0)
        return 0;
    return errno == ENOENT ? 0 : -errno;
}

static const char *folder_state(struct arena *arena, mode_t mode)
{
    return arena_printf(arena, "folder %o", mode & ALLPERMS);
}

static const char *describe(struct arena *arena, const struct statx *status)
{
    if (status->stx_mode == 0)
        return "absent";
    if (S_ISDIR(status->stx_mode))
        return folder_state(arena, status->stx_mode);
    return arena_printf(arena, "file %o %llu %llu %lld %lld", status->stx_mode,
                        (unsigned long long)status->stx_ino, (unsigned long long)status->stx_size,
                        (long long)nanoseconds(status->stx_mtime),
                        status->stx_nlink > 1 ? 0 : (long long)nanoseconds(status->stx_ctime));
}

/* Applying one name of a hard-linked file moves the ctime of the others, so theirs is left out. */
bool state_matches(const char *base, const char *state)
{
    if (text_after(base, "file ") && text_ends(base, " 0"))
        return strncmp(base, state, strlen(base) - 1) == 0;
    return text_equal(base, state);
}

const char *scan_state(struct arena *arena, int folder, const char *name)
{
    struct statx status;
    return look(folder, name, &status) < 0 ? NULL : describe(arena, &status);
}

const char *entry_host_path(const struct entry *entry)
{
    return path_join(entry->store->arena, entry->store->folder, entry->path);
}

const char *store_shown_path(const struct store *store, const char *path)
{
    const char *inner = path_within(path, store->project);
    return inner && *inner ? inner : path;
}

const char *entry_shown_path(const struct entry *entry)
{
    return store_shown_path(entry->store, entry_host_path(entry));
}

const char *entry_within(const struct entry *entry, const char *folder)
{
    return *folder ? path_within(entry->path, folder) : entry->path;
}

bool entry_was_merged(const struct entry *entry)
{
    return entry->merged && !state_matches(entry->base, entry->state);
}

bool entry_pending(const struct entry *entry)
{
    return entry->differs && !entry->git_data;
}

uint64_t entry_weight(const struct entry *entry)
{
    return entry->whole ? 1 + entry->whole->files + entry->whole->folders : 1;
}

void entry_count(const struct entry *entry, struct whole *sum)
{
    if (S_ISDIR(entry->new ? entry->new : entry->old)) {
        sum->folders++;
    } else {
        sum->files++;
        sum->bytes += (uint64_t)(entry->new ? entry->new_size : entry->old_size);
    }
    if (entry->whole) {
        sum->files += entry->whole->files;
        sum->folders += entry->whole->folders;
        sum->bytes += entry->whole->bytes;
    }
}

/* A slash sorts before all else, as a folder's names follow it at once. */
static int compare_paths(const char *one, const char *other)
{
    const unsigned char *a = (const unsigned char *)one, *b = (const unsigned char *)other;
    while (*a && *a == *b)
        a++, b++;
    return (*a == '/' ? 1 : 2 * *a) - (*b == '/' ? 1 : 2 * *b);
}

static int by_path(const void *key, const void *item)
{
    return compare_paths(key, (*(struct entry *const *)item)->path);
}

struct entry *scan_find(const struct scan *scan, const char *path)
{
    if (scan->count == 0)
        return NULL;
    struct entry **found = (struct entry **)bsearch(path, (const void *)scan->entries, scan->count,
                                                    sizeof(struct entry *), by_path);
    return found ? *found : NULL;
}

static bool born_since(const struct statx *status, int64_t since)
{
    return (status->stx_mask & STATX_BTIME ? nanoseconds(status->stx_btime) : 0) >= since;
}

/* A new name in a folder moves both of its times; its own rename or chmod moves only ctime. */
static bool changed_since(const struct statx *status, int64_t since)
{
    int64_t changed = nanoseconds(status->stx_ctime);
    if (!S_ISDIR(status->stx_mode))
        return status->stx_mode && changed >= since;
    return born_since(status, since) ||
           (changed >= since && changed != nanoseconds(status->stx_mtime));
}

static bool same_bytes(const struct level *at, const char *name, off_t size)
{
    auto_close int old = tree_open(at->host, name, O_RDONLY);
    auto_close int new = tree_open(at->upper, name, O_RDONLY);
    return tree_same_bytes(old, new, size);
}

static bool differs(const struct level *at, const struct entry *entry)
{
    auto_arena struct arena scratch = {0};
    const char *name = path_name(entry->path);
    /* The layer's copy of a folder keeps the mode that the host's had then. */
    if (S_ISDIR(entry->old) && S_ISDIR(entry->new))
        return entry->old != entry->new &&
               !text_equal(entry->base, folder_state(&scratch, entry->new));
    if (entry->old != entry->new)
        return true;
    if (S_ISLNK(entry->new))
        return !text_equal(tree_link(&scratch, at->host, name),
                           tree_link(&scratch, at->upper, name));
    return S_ISREG(entry->new) &&
           !(entry->old_size == entry->new_size && same_bytes(at, name, entry->new_size));
}

static bool conflicts(const struct entry *entry)
{
    /* Apply swaps a folder and a file in two steps, and may have stopped between them. */
    bool half_swapped =
        !entry->old && text_after(entry->base, S_ISDIR(entry->new) ? "file " : "folder ");
    return entry->differs && !state_matches(entry->base, entry->state) && !half_swapped;
}

static int scan_level(struct scan *scan, const struct level *at);

static int enter(struct scan *scan, const struct level *at, struct entry *entry,
                 const struct statx *old)
{
    struct store *store = scan->store;
    if (at->depth >= DEPTH_MAX || strlen(entry->path) > FOLDER_PATH_MAX) {
        entry->too_deep = entry->differs = true;
        return 0;
    }
    const char *name = path_name(entry->path);
    auto_close int upper = -1, host = -1;
    if ((S_ISDIR(entry->new) && (upper = tree_open(at->upper, name, O_DIRECTORY)) < 0) ||
        (S_ISDIR(entry->old) && (host = tree_open(at->host, name, O_DIRECTORY)) < 0))
        return errno == ENOENT ? 0 : store_fail(store, errno, "open %s", entry_host_path(entry));
    char mark = 0;
    entry->opaque = upper >= 0 && fgetxattr(upper, OPAQUE_MARK, &mark, 1) == 1 && mark == 'y';
    entry->tied = upper >= 0 && fgetxattr(upper, "user.overlay.impure", NULL, 0) >= 0;
    /* The kernel marks every new folder. Where both sides made one, neither deleted anything. */
    bool both_made = store->since > 0 && born_since(old, store->since);
    struct level below = {
        .entry = entry,
        .upper = upper,
        .host = host,
        .depth = at->depth + 1,
        .hides = upper < 0 || ((at->hides || entry->opaque) && !both_made),
        .replaced = at->replaced || changed_since(old, store->since),
    };
    return scan_level(scan, &below);
}

static int by_whole_path(const void *key, const void *item)
{
    return compare_paths(key, ((const struct whole *)item)->path);
}

static const struct whole *find_whole(const struct store *store, const char *path)
{
    if (store->whole_count == 0)
        return NULL;
    return bsearch(path, store->wholes, store->whole_count, sizeof(struct whole), by_whole_path);
}

static int visit(struct scan *scan, const struct level *at, const char *name)
{
    struct store *store = scan->store;
    struct entry *entry = arena_alloc(store->arena, sizeof *entry);
    entry->store = store;
    entry->parent = at->entry;
    entry->path = path_join(store->arena, at->entry ? at->entry->path : "", name);
    struct statx old, new;
    if (look(at->host, name, &old) < 0 || look(at->upper, name, &new) < 0)
        return store_fail(store, errno, "look at %s", entry_host_path(entry));
    bool whiteout = S_ISCHR(new.stx_mode) && !new.stx_rdev_major && !new.stx_rdev_minor;
    entry->in_layer = new.stx_mode != 0;
    if (!entry->in_layer && !at->hides)
        return 0;
    entry->old = old.stx_mode;
    entry->new = whiteout ? 0 : new.stx_mode;
    entry->old_size = (off_t)old.stx_size;
    entry->new_size = (off_t) new.stx_size;
    entry->tied = !S_ISDIR(new.stx_mode) && new.stx_nlink > 1;
    entry->state = describe(store->arena, &old);
    entry->base = map_get(&store->bases, entry->path);
    if (!entry->base)
        entry->base = entry->old && (at->replaced || changed_since(&old, store->since))
                          ? "changed"
                          : entry->state;
    entry->differs = differs(at, entry);
    entry->conflict = conflicts(entry);
    *ARENA_PUSH(store->arena, scan->entries, scan->count) = entry;
    if (!entry->old && S_ISDIR(entry->new) && (entry->whole = find_whole(store, entry->path)))
        return 0;
    return S_ISDIR(entry->old) || S_ISDIR(entry->new) ? enter(scan, at, entry, &old) : 0;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int scan_level(struct scan *scan, const struct level *at)
{
    auto_arena struct arena scratch = {0};
    struct store *store = scan->store;
    struct strings names = {0};
    int result = at->upper < 0 ? 0 : tree_names(&scratch, at->upper, &names);
    if (result == 0 && at->hides && at->host >= 0)
        result = tree_names(&scratch, at->host, &names);
    if (result < 0)
        return store_fail(store, -result, "list %s",
                          at->entry ? entry_host_path(at->entry) : store->folder);
    if (names.count > 1)
        qsort((void *)names.items, names.count, sizeof *names.items, by_name);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (!text_equal(names.items[i], names.items[i + 1]) &&
            !text_equal(names.items[i], store->draft))
            result = visit(scan, at, names.items[i]);
    return result;
}

int scan_store(struct store *store, struct scan *scan)
{
    *scan = (struct scan){.store = store};
    return scan_level(scan, &(struct level){.upper = store->upper, .host = store->host});
}
