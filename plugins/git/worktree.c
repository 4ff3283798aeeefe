/* Repositories that are not wholly in the project. */
#include "git.h"

/* The folders that the repository names as its linked worktrees, and that are hidden inside. */
static struct strings hidden_worktrees(hutch *h, const struct git_repository *repository)
{
    struct arena *arena = hutch_arena(h);
    const char *list = path_join(arena, repository->common, "worktrees");
    struct strings names = {0}, tops = {0};
    folder_list(arena, list, &names);
    for (size_t i = 0; i < names.count; i++) {
        const char *pointer = hutch_format(h, "%s/%s/gitdir", list, names.items[i]);
        const char *file = git_pointer_read(arena, pointer, "");
        const char *top = file ? path_parent(arena, file) : NULL;
        if (top && path_exists(file) && !path_within(repository->top, top) &&
            !path_within(repository->folder, top) && hutch_access(h, top) == HUTCH_HIDDEN)
            strings_add(arena, &tops, top);
    }
    return tops;
}

/* Git asks only whether the file exists. As it is no pointer, no command works in that folder. */
void worktree_mark_hidden(hutch *h, const struct git_repository *repository)
{
    struct strings tops = hidden_worktrees(h, repository);
    for (size_t i = 0; i < tops.count; i++) {
        struct git_repository other = {0};
        if (git_repository_at(hutch_arena(h), tops.items[i], &other) && other.verified &&
            text_equal(other.common, repository->common) && !path_within(other.common, other.top))
            hutch_text_file(h, path_join(hutch_arena(h), other.top, ".git"),
                            "This worktree is outside the sandbox.\n", 0);
    }
}

/* A bare repository often holds its worktrees. They are other projects. */
static void hide_other_worktrees(hutch *h, const struct git_repository *repository)
{
    struct strings tops = hidden_worktrees(h, repository);
    for (size_t i = 0; i < tops.count; i++)
        if (path_within(tops.items[i], repository->common))
            hutch_guard(h, tops.items[i], HUTCH_MASK);
}

static void share(hutch *h, const struct git_repository *repository)
{
    bool write = hutch_access(h, hutch_fact(h, "project")) == HUTCH_WRITABLE;
    /* Under review a commit must wait with the rest: in an overlay, or not be made at all. */
    bool reviewed = write && hutch_enabled(h, "review");
    hide_other_worktrees(h, repository);
    if (reviewed && hutch_imply(h, "overlay-map", repository->common, HUTCH_OPTIONAL) == 0)
        return;
    uint32_t flags = HUTCH_OPTIONAL | (write && !reviewed ? HUTCH_WRITE : 0);
    int32_t result = hutch_bind(h, repository->common, NULL, flags);
    if (result < 0)
        hutch_say(h, HUTCH_WARNING, "git: will not work inside, as %s cannot be shared: %s",
                  repository->common, strerror(-result));
}

void worktree_share(hutch *h, const struct git_repository *repository)
{
    const char *top = repository->top;
    if (!text_equal(top, hutch_fact(h, "project")) && !hutch_enabled(h, "clean") &&
        path_exists(path_join(hutch_arena(h), top, ".hutch.json")) &&
        !path_exists(hutch_path(h, ".hutch.json")))
        hutch_say(h, HUTCH_NOTE, "git: %s/.hutch.json counts only when hutch starts there", top);
    if (hutch_access(h, top) == HUTCH_HIDDEN) {
        /* With the git folder alone, the rest of the work tree would look deleted. */
        if (!path_within(hutch_fact(h, "home"), top))
            hutch_say(h, HUTCH_NOTE,
                      "git: the repository starts above the project and stays hidden; to use git, "
                      "start hutch in %s or give that folder to --rw-map",
                      top);
        return;
    }
    if (hutch_access(h, repository->common) != HUTCH_HIDDEN || !hutch_enabled(h, "worktree"))
        return;
    if (repository->verified)
        share(h, repository);
    else
        hutch_say(h, HUTCH_WARNING,
                  "git: the project points to %s, which does not point back and stays hidden; if "
                  "it is yours, run `git worktree repair` or give it to --rw-map",
                  repository->common);
}
