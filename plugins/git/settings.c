/* Chooses which of the user's git settings go inside. Any other key might hold a secret. */
#include "git.h"
#include "helpers/links.h"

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

/* These need a signing key, or a program or a file that may not be there. */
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

/* A link that the sandbox could have made might lead to any file of the user's. */
static const char *read_users_file(hutch *h, const char *path)
{
    struct strings links = {0};
    if (!path_exists(path) || !link_chain(hutch_arena(h), "/", path, &links))
        return NULL;
    for (size_t i = 0; i < links.count; i++) {
        if (hutch_access(h, path_parent(hutch_arena(h), links.items[i])) == HUTCH_WRITABLE) {
            hutch_say(h, HUTCH_WARNING,
                      "git: %s is left out, as the sandbox can change the link %s; name the file "
                      "itself in your git configuration",
                      path, links.items[i]);
            return NULL;
        }
    }
    return hutch_read(h, path);
}

/* The text of the file that a key names, or else of `usual` in git's folder; or NULL. */
static const char *named_file(hutch *h, const struct git_config *user, const char *key,
                              const char *usual)
{
    const char *value = git_config_get(user, key);
    if (value)
        return *value ? read_users_file(h, hutch_path(h, value)) : NULL;
    return usual ? read_users_file(h, git_user_path(hutch_arena(h), hutch_fact(h, "home"), usual))
                 : NULL;
}

static void carry_file(hutch *h, const char *text, const char *section, const char *name,
                       struct buffer *config)
{
    if (!text)
        return;
    const char *target = path_join(hutch_arena(h), GIT_FILES, name);
    hutch_text_file(h, target, text, 0);
    settings_add(config, section, NULL, name, target);
}

const char *settings_carry(hutch *h, const struct git_config *user, struct buffer *config)
{
    const struct git_setting *previous = NULL;
    for (size_t i = 0; i < user->count; i++) {
        if (!comes_along(h, &user->items[i]))
            continue;
        git_config_write(config, &user->items[i], previous);
        previous = &user->items[i];
    }
    const char *rules = named_file(h, user, "core.excludesfile", "ignore");
    carry_file(h, rules, "core", "excludesfile", config);
    carry_file(h, named_file(h, user, "core.attributesfile", "attributes"), "core",
               "attributesfile", config);
    carry_file(h, named_file(h, user, "commit.template", NULL), "commit", "template", config);
    return rules ? rules : "";
}
