/* Chooses which of the user's git settings go inside. Any other key might hold a secret. */
#include "git.h"

static const char *const sections[] = {
    "add",       "advice", "alias",    "am",          "apply",    "author",    "blame", "branch",
    "checkout",  "clean",  "color",    "column",      "commit",   "committer", "diff",  "feature",
    "fetch",     "filter", "grep",     "help",        "i18n",     "index",     "log",   "merge",
    "pretty",    "pull",   "push",     "rebase",      "rerere",   "safe",      "stash", "status",
    "submodule", "tag",    "transfer", "versionsort", "worktree", NULL};

static const char *const keys[] = {"user.name",          "user.email",         "user.useconfigonly",
                                   "init.defaultbranch", "core.abbrev",        "core.autocrlf",
                                   "core.commentchar",   "core.eol",           "core.quotepath",
                                   "core.safecrlf",      "core.whitespace",    "format.pretty",
                                   "format.signoff",     "remote.pushdefault", NULL};

/* These need a signing key, or a program or a file that may not be there. Some are added later. */
static const char *const except[] = {"commit.gpgsign",         "tag.gpgsign",
                                     "tag.forcesignannotated", "push.gpgsign",
                                     "log.showsignature",      "merge.verifysignatures",
                                     "diff.external",          "diff.orderfile",
                                     "commit.template",        NULL};

void settings_add(struct buffer *config, const char *section, const char *subsection,
                  const char *name, const char *value)
{
    struct git_setting setting = {
        .section = section, .subsection = subsection, .name = name, .value = value};
    git_config_write(config, &setting, NULL);
}

/* A rule that sends https to ssh would break every such fetch in a sandbox that has no ssh. */
static bool rewrite_works(hutch *h, const struct git_setting *rule)
{
    return rule->subsection && rule->value &&
           (text_equal(rule->name, "pushinsteadof") || text_after(rule->subsection, "http") ||
            !text_after(rule->value, "http") || hutch_enabled(h, "ssh") ||
            hutch_enabled(h, "ssh-keys"));
}

static bool comes_along(hutch *h, const struct git_setting *setting)
{
    if (list_has(except, setting->key) || credentials_in(setting, 1))
        return false;
    if (text_equal(setting->section, "url"))
        return rewrite_works(h, setting);
    return list_has(sections, setting->section) || list_has(keys, setting->key);
}

void settings_carry(hutch *h, const struct git_config *user, struct buffer *config)
{
    const struct git_setting *previous = NULL;
    for (size_t i = 0; i < user->count; i++) {
        if (!comes_along(h, &user->items[i]))
            continue;
        git_config_write(config, &user->items[i], previous);
        previous = &user->items[i];
    }
}

struct named_file {
    const char *key, *section, *subsection, *name;
    const char *usual; /* its name in git's folder if the key is unset, or NULL */
};

static bool set_by_sandbox(hutch *h, const struct git_loader *user, const char *key)
{
    for (size_t i = 0; i < user->files.count; i++) {
        struct git_config config = {0};
        if (hutch_steered(h, user->files.items[i]) &&
            git_config_read(user->arena, user->files.items[i], &config) == 0 &&
            git_config_get(&config, key))
            return true;
    }
    return false;
}

/* A path that the sandbox could have chosen might lead to any file of the user's, or to a masked
 * one. So it is never read here: git may find it inside. */
static const char *carry_file(hutch *h, const struct git_loader *user, struct named_file file,
                              struct buffer *config)
{
    const char *value = git_config_get(&user->config, file.key), *text = NULL;
    if (value ? !*value : !file.usual)
        return "";
    const char *path =
        value ? hutch_path(h, value) : git_user_path(user->arena, user->home, file.usual);
    if (!path_exists(path))
        return "";
    const char *target = NULL;
    if (!hutch_steered(h, path) && !(value && set_by_sandbox(h, user, file.key))) {
        target = (text = hutch_read(h, path)) ? path_join(user->arena, GIT_FILES, file.name) : NULL;
        if (text)
            hutch_text_file(h, target, text, 0);
    } else if (hutch_access(h, path) != HUTCH_HIDDEN) {
        target = path_real(user->arena, path);
    } else {
        hutch_say(h, HUTCH_WARNING,
                  "git: %s is left out, as the sandbox can change the link or the setting that "
                  "leads to it; name the file itself, in a git configuration outside the project",
                  path);
    }
    if (target)
        settings_add(config, file.section, file.subsection, file.name, target);
    return text ? text : "";
}

struct git_rules settings_carry_files(hutch *h, const struct git_loader *user,
                                      struct buffer *config)
{
    static const struct named_file files[] = {
        {"core.excludesfile", "core", NULL, "excludesfile", "ignore"},
        {"core.attributesfile", "core", NULL, "attributesfile", "attributes"},
        {"commit.template", "commit", NULL, "template"},
        {"gpg.ssh.allowedsignersfile", "gpg", "ssh", "allowedsignersfile"},
    };
    const char *texts[COUNT(files)];
    for (size_t i = 0; i < COUNT(files); i++)
        texts[i] = carry_file(h, user, files[i], config);
    return (struct git_rules){texts[0], texts[1]};
}
