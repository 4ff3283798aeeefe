/* Gives git inside the user's identity and habits, and the repository that the project uses. */
#include "git.h"

static void write_config(hutch *h, const struct git_loader *user, struct buffer *config)
{
    const char *usual = hutch_path(h, "~/.gitconfig");
    if (hutch_access(h, usual) == HUTCH_HIDDEN) {
        hutch_text_file(h, usual, buffer_text(config), HUTCH_WRITE);
        if (getenv("GIT_CONFIG_GLOBAL"))
            hutch_setenv(h, "GIT_CONFIG_GLOBAL", NULL, 0);
        return;
    }
    /* The user shows the real file. Git reads it first, and then what was made from it. */
    auto_buffer struct buffer both = {0};
    settings_add(&both, "include", NULL, "path", git_user_path(user->arena, user->home, "config"));
    settings_add(&both, "include", NULL, "path", usual);
    buffer_add_text(&both, buffer_text(config));
    hutch_text_file(h, GIT_FILES "/config", buffer_text(&both), HUTCH_WRITE);
    hutch_setenv(h, "GIT_CONFIG_GLOBAL", GIT_FILES "/config", 0);
}

static int32_t plan(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    const char *project = hutch_fact(h, "project"), *own = path_join(arena, project, ".git");
    /* Without a repository, conditions are tested on the one that `git init` would make. */
    struct git_repository repository = {project, own, own}, found = {0};
    bool exists = git_repository_find(arena, project, &found);
    if (found.verified)
        repository = found;

    struct git_loader user = {arena, hutch_fact(h, "home"), &repository};
    git_load_user(&user);
    if (user.broken)
        hutch_say(h, HUTCH_WARNING,
                  "git: %s is left out, as it cannot be read; `git config --global --list "
                  "--includes` shows why",
                  user.broken);

    auto_buffer struct buffer config = {0};
    masks_exclude(h, settings_carry(h, &user.config, &config), &config);
    if (config.size > 0)
        write_config(h, &user, &config);
    if (exists) {
        worktree_share(h, &found);
        credentials_report(h, &found);
    }
    return 0;
}

HUTCH_PLUGIN(.plan = plan)
