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

/* Git inside cannot lock the HEAD of a hidden worktree, as expiring reflogs needs, and would take
 * that worktree for deleted. The host may add one at any time. */
static void leave_expiry_to_host(hutch *h)
{
    for (const char *const *key =
             LIST("gc.reflogExpire", "gc.reflogExpireUnreachable", "gc.worktreePruneExpire");
         *key; key++)
        hutch_git_setting(h, *key, "never");
}

/* What git leaves running dies with the sandbox, and its lock then stops the host's upkeep. */
static void keep_upkeep_in_foreground(hutch *h)
{
    for (const char *const *key = LIST("gc.autoDetach", "maintenance.autoDetach"); *key; key++)
        hutch_git_setting(h, *key, "false");
}

static int32_t plan(hutch *h)
{
    struct git_repository *found = arena_alloc(hutch_arena(h), sizeof *found);
    if (git_repository_find(hutch_arena(h), hutch_fact(h, "project"), found)) {
        h->data = found;
        worktree_share(h, found);
    }
    return 0;
}

/* The settings depend on what the other plugins show and offer. */
static int32_t planned(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    const char *project = hutch_fact(h, "project"), *future = path_join(arena, project, ".git");
    const struct git_repository *found = h->data;
    /* Without a repository, conditions are tested on the one that `git init` would make. */
    struct git_repository repository = {project, future, future};
    if (found && found->verified)
        repository = *found;

    struct git_loader user = {arena, hutch_fact(h, "home"), &repository};
    git_load_user(&user);
    if (user.broken)
        hutch_say(h, HUTCH_WARNING,
                  "git: %s is left out, as it cannot be read; `git config --global --list "
                  "--includes` shows why",
                  user.broken);

    /* A folder of repositories, or a writable map, needs these too. */
    leave_expiry_to_host(h);
    keep_upkeep_in_foreground(h);

    struct git_config own = {0};
    const char *own_path = found ? path_join(arena, found->common, "config") : NULL;
    int32_t access = found ? hutch_access(h, found->common) : HUTCH_HIDDEN;
    if (access != HUTCH_HIDDEN) {
        git_config_read(arena, own_path, &own);
        credentials_report(h, own_path, &own);
        worktree_mark_hidden(h, found);
    }

    auto_buffer struct buffer config = {0};
    settings_carry(h, &user.config, &config);
    if (!signing_settle(h, &user.config, &own, &config) && access >= HUTCH_COPY)
        hutch_say(h, HUTCH_NOTE,
                  "git: commits and tags made inside will be unsigned; --sign signs them, and your "
                  "key stays outside");
    masks_exclude(h, settings_carry_files(h, &user, &config), &config);
    if (config.size > 0)
        write_config(h, &user, &config);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .planned = planned)
