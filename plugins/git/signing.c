/* Lets git sign where a key is in reach, and keeps it from failing where none is. */
#include "git.h"

static const char *const switches[] = {"commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated",
                                       NULL};

/* Weakest first. */
struct layers {
    const struct git_config *system, *user, *own;
};

static const char *value_of(const struct layers *layers, const char *key)
{
    const char *value = git_config_get(layers->own, key);
    value = value ? value : git_config_get(layers->user, key);
    return value ? value : git_config_get(layers->system, key);
}

/* The public key that user.signingKey spells out or names, or NULL. */
static const char *public_key(hutch *h, const char *name)
{
    if (text_after(name, "key::"))
        return text_after(name, "key::");
    if (text_after(name, "ssh-"))
        return name;
    const char *path = hutch_path(h, name);
    return hutch_read(h, text_ends(path, ".pub") ? path : hutch_format(h, "%s.pub", path));
}

/* Only what the agent lists goes inside, so the name may come from the project. */
static bool use_agent(hutch *h, const struct layers *layers, const char *socket)
{
    const char *name = value_of(layers, "user.signingkey"), *listed = "";
    struct hutch_program list = {LIST("ssh-add", "-L"),
                                 LIST(hutch_format(h, "SSH_AUTH_SOCK=%s", socket))};
    if (hutch_run(h, &list, &listed, NULL) != 0)
        return false;
    if (!name)
        return value_of(layers, "gpg.ssh.defaultkeycommand");
    struct strings words = text_split(hutch_arena(h), public_key(h, name), " \t\r\n");
    struct strings lines = text_split(hutch_arena(h), listed, "\n");
    for (size_t i = 0; words.count >= 2 && i < lines.count; i++)
        if (text_after(hutch_format(h, "%s ", lines.items[i]),
                       hutch_format(h, "%s %s ", words.items[0], words.items[1])))
            return hutch_git_setting(h, "user.signingkey",
                                     hutch_format(h, "key::%s", lines.items[i])) == 0;
    return false;
}

static bool shows_private_key(hutch *h, const char *name)
{
    if (!name || text_after(name, "key::"))
        return false;
    const char *path = hutch_path(h, name);
    if (text_ends(path, ".pub"))
        path = arena_copy(hutch_arena(h), path, strlen(path) - strlen(".pub"));
    return path_exists(path) && hutch_access(h, path) != HUTCH_HIDDEN;
}

static bool key_in_reach(hutch *h, const struct layers *layers)
{
    if (!text_equal(value_of(layers, "gpg.format"), "ssh"))
        return hutch_access(h, hutch_env_path(h, "GNUPGHOME", "~/.gnupg")) == HUTCH_WRITABLE;
    const char *agent = *hutch_facts(h, "ssh-agent");
    if (!(agent && use_agent(h, layers, agent)) &&
        !shows_private_key(h, value_of(layers, "user.signingkey")))
        return false;
    /* A password manager's program needs its own socket. */
    if (value_of(layers, "gpg.ssh.program"))
        hutch_git_setting(h, "gpg.ssh.program", "ssh-keygen");
    return true;
}

static void carry(const struct git_config *user, const char *const *keys, struct buffer *config)
{
    for (size_t i = 0; i < user->count; i++)
        if (list_has(keys, user->items[i].key))
            git_config_write(config, &user->items[i], NULL);
}

bool signing_settle(hutch *h, const struct git_config *user, const struct git_config *own,
                    struct buffer *config)
{
    struct git_config system = {0};
    git_config_read(hutch_arena(h), "/etc/gitconfig", &system);
    const struct layers layers = {&system, user, own};
    bool signs = false;
    for (const char *const *key = switches; *key; key++)
        signs |= git_config_true(value_of(&layers, *key));
    bool signer = *hutch_facts(h, "git-signer");
    if (!signs && !signer && !value_of(&layers, "user.signingkey"))
        return true;

    if (signer || key_in_reach(h, &layers)) {
        carry(user, switches, config);
        carry(user, LIST("gpg.format", "user.signingkey", "gpg.ssh.defaultkeycommand"), config);
        return true;
    }
    /* This outranks the repository's own settings. */
    for (const char *const *key = switches; *key; key++)
        if (git_config_true(value_of(&layers, *key)))
            hutch_git_setting(h, *key, "false");
    return !signs;
}
