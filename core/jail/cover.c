#include "jail/cover.h"

#include <string.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/open.h"
#include "helpers/path.h"
#include "jail/parents.h"
#include "jail/tree.h"

enum { COPY_MAX = 256 << 20 };

/* In INSIDE_TOOLS, by whether it denies and whether it is a folder. */
static const char *const blanks[2][2] = {{"empty", "empty.d"}, {"denied", "denied.d"}};

struct coverer {
    const struct plan *plan;
    struct arena arena;
    int root, tools, parents;
    int sandbox; /* the real root, where `root` is the stage of a live map */
    struct table protected;
    bool again;
};

static void coverer_free(struct coverer *coverer)
{
    arena_free(&coverer->arena);
    close_fd(&coverer->tools);
}

/* A link in the way means that the path is no longer the one that was guarded. */
static int open_place(int root, const char *inside)
{
    return open_resolving(root, inside, O_PATH | O_NOFOLLOW, RESOLVE_IN_ROOT | RESOLVE_NO_SYMLINKS);
}

static bool is_out_of_reach(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == EACCES;
}

static int protect_parents(struct coverer *coverer, const char *inside, bool masked)
{
    const char *folder = path_parent(&coverer->arena, inside);
    const struct mount *mount = plan_mount_at(coverer->plan, folder);
    /* Renaming a private folder would carry a map away from where its masks are put back. */
    if (!mount || !(mount->flags & HUTCH_WRITE) || !(mount_shows_host(mount) || masked))
        return 0;
    for (; !text_equal(folder, mount->target) && !table_get(&coverer->protected, folder);
         folder = path_parent(&coverer->arena, folder)) {
        table_put(&coverer->arena, &coverer->protected, folder, coverer);
        auto_close int place = open_place(coverer->root, folder);
        if (place < 0 ? !is_out_of_reach()
                      : parents_add(coverer->parents, place, coverer->tools, blanks[1][1]) < 0)
            return fail_with(errno, "keep %s from being renamed", folder);
    }
    return 0;
}

static int make_folders(int root, char *path)
{
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        int result = mkdirat(root, path + 1, 0700);
        *slash = '/';
        if (result < 0 && errno != EEXIST)
            return -errno;
    }
    return 0;
}

/* The link leads to a private folder, so that lock-and-rename works there. */
static int make_copy(struct coverer *coverer, const struct cover *cover, const char *inside,
                     const char *link, mode_t mode)
{
    struct contents contents = cover->contents;
    if (!contents.bytes) {
        auto_close int file = open_in_root(coverer->root, inside, O_RDONLY | O_NOFOLLOW);
        if (file < 0 || (errno = -file_read_fd(&coverer->arena, file, COPY_MAX,
                                               (char **)&contents.bytes, &contents.size)))
            return -errno;
    }
    char *path = arena_printf(&coverer->arena, INSIDE_COPIES "/%s/%s", link, path_name(inside));
    if (make_folders(coverer->sandbox, path) < 0)
        return -errno;
    auto_close int copy =
        openat(coverer->sandbox, path + 1, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode & 0777);
    if (copy < 0 || file_write_all(copy, contents.bytes, contents.size) < 0)
        return -errno;
    return symlinkat(path, coverer->parents, link);
}

static int cover_place(struct coverer *coverer, const struct cover *cover, const char *inside)
{
    auto_close int place = open_place(coverer->root, inside);
    struct stat status;
    if (place < 0 || fstat(place, &status) < 0)
        return is_out_of_reach() ? 0 : -errno;
    if (coverer->again && tree_is_root(place))
        return 0;
    if (cover->kind >= HUTCH_MASK)
        return tree_cover(place, coverer->tools,
                          blanks[cover->kind == HUTCH_DENY][S_ISDIR(status.st_mode)],
                          TREE_READ_ONLY);

    const char *link = arena_printf(&coverer->arena, "%zu", cover->number);
    if (cover_has_own_text(cover) && !S_ISDIR(status.st_mode))
        return tree_cover(place, coverer->tools, link, TREE_READ_ONLY);
    if (cover->kind == HUTCH_SHADOW && !S_ISDIR(status.st_mode)) {
        bool made = fstatat(coverer->parents, link, &(struct stat){0}, AT_SYMLINK_NOFOLLOW) == 0;
        bool making = !made && !coverer->again && S_ISREG(status.st_mode);
        if (making && make_copy(coverer, cover, inside, link, status.st_mode) < 0)
            return -errno;
        if (made || making)
            return tree_cover(place, coverer->parents, link, TREE_READ_ONLY);
    }
    return tree_cover(place, place, "", TREE_READ_ONLY);
}

static int by_path(const void *a, const void *b)
{
    return strcmp((*(struct cover *const *)a)->path, (*(struct cover *const *)b)->path);
}

/* Parents come first: cloning a folder costs as much as its mount has children. */
static int cover_each(struct coverer *coverer, struct cover *const *covers, size_t count)
{
    const struct plan *plan = coverer->plan;
    bool masking = false;
    for (size_t i = 0; i < plan->pattern_count; i++)
        masking |=
            plan->patterns[i]->kind >= HUTCH_MASK && plan->patterns[i]->requester.rank >= RANK_USER;
    for (size_t i = 0; i < plan->mount_count; i++)
        if (plan->mounts[i]->kind != MOUNT_LINK &&
            protect_parents(coverer, plan->mounts[i]->target,
                            masking && mount_shows_host(plan->mounts[i])) < 0)
            return FAILED;
    struct arena *arena = &coverer->arena;
    struct cover **sorted = (struct cover **)arena_copy(arena, covers, count * sizeof(void *));
    qsort((void *)sorted, count, sizeof(void *), by_path);
    struct strings *places = arena_alloc(arena, count * sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[i] = plan_cover_places(arena, coverer->plan, sorted[i]);
        for (size_t j = 0; j < places[i].count; j++) {
            auto_close int place = open_place(coverer->root, places[i].items[j]);
            if (place >= 0 && protect_parents(coverer, places[i].items[j], false) < 0)
                return FAILED;
        }
    }
    for (size_t i = 0; i < count; i++)
        for (size_t j = 0; j < places[i].count; j++)
            if (cover_place(coverer, sorted[i], places[i].items[j]) < 0 && errno != ENOENT)
                return fail_with(errno, "guard %s (%s)", sorted[i]->path,
                                 sorted[i]->requester.name);
    return 0;
}

static int make_text(struct coverer *coverer, const struct cover *cover)
{
    auto_close int file =
        openat(coverer->tools, arena_printf(&coverer->arena, "%zu", cover->number),
               O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
    return file < 0 ? -errno : file_write_all(file, cover->contents.bytes, cover->contents.size);
}

int cover_make_tools(int root, int *tools)
{
    const char *name = &INSIDE_TOOLS[1];
    if (mkdirat(root, name, 0755) < 0 || (*tools = openat(root, name, O_PATH | O_CLOEXEC)) < 0 ||
        mknodat(*tools, blanks[0][0], S_IFREG | 0444, 0) < 0 ||
        mkdirat(*tools, blanks[0][1], 0555) < 0 || mknodat(*tools, blanks[1][0], S_IFREG, 0) < 0 ||
        mkdirat(*tools, blanks[1][1], 0) < 0)
        return fail_with(errno, "make " INSIDE_TOOLS);
    return 0;
}

/* The clones come last in the table of mounts, where programs take the first cgroup. */
int cover_all(const struct plan *plan, int root, int tools, int *parents)
{
    if ((*parents = parents_make(tools, blanks[1][1])) < 0)
        return fail_with(errno, "make " INSIDE_TOOLS);
    struct coverer coverer = {plan, .root = root, .tools = tools, .parents = *parents,
                              .sandbox = root};
    int result = 0;
    for (size_t i = 0; result == 0 && i < plan->cover_count; i++)
        if (cover_has_own_text(plan->covers[i]) && make_text(&coverer, plan->covers[i]) < 0)
            result = fail_with(errno, "make " INSIDE_TOOLS);
    result = result < 0 ? result : cover_each(&coverer, plan->covers, plan->cover_count);
    arena_free(&coverer.arena);
    return result;
}

int cover_again(const struct plan *plan, int root, int stage, int parents,
                struct cover *const *covers, size_t count)
{
    __attribute__((cleanup(coverer_free))) struct coverer coverer = {
        plan,
        .root = stage,
        .tools = open_place(root, INSIDE_TOOLS),
        .parents = parents,
        .sandbox = root,
        .again = stage == root};
    return cover_each(&coverer, covers, count);
}

bool cover_is_missing(const struct plan *plan, int root, const struct cover *cover)
{
    auto_arena struct arena scratch = {0};
    struct strings places = plan_cover_places(&scratch, plan, cover);
    for (size_t i = 0; i < places.count; i++) {
        auto_close int place = open_place(root, places.items[i]);
        if (place < 0 ? errno != ENOENT : !tree_is_root(place))
            return true;
    }
    return false;
}
