#include "key.h"

#include "helpers/git_include.h"

#define NO_KEY "no key; name yours with `git config --global user.signingKey`"

static const struct key formats[] = {{"openpgp", "gpg"}, {"x509", "gpgsm"}, {"ssh", "ssh-keygen"}};

/* These files name a program for the host to run, so the sandbox must have no say in them. */
static const char *load(hutch *h, struct git_loader *user)
{
    const char *system = hutch_getenv("GIT_CONFIG_SYSTEM");
    git_load(user, system ? system : "/etc/gitconfig");
    git_load_user(user);
    if (user->broken)
        return hutch_format(h, "%s cannot be read; `git config --list` shows why", user->broken);
    for (size_t i = 0; i < user->files.count; i++)
        if (path_exists(user->files.items[i]) && hutch_steered(h, user->files.items[i]))
            return hutch_format(h,
                                "the sandbox can change %s, which chooses the key; move it out of "
                                "the project and of writable maps",
                                user->files.items[i]);
    return NULL;
}

static const char *find_program(hutch *h, const struct git_config *user, struct key *key)
{
    const char *name = git_config_get(user, hutch_format(h, "gpg.%s.program", key->format));
    if (!name && text_equal(key->format, "openpgp"))
        name = git_config_get(user, "gpg.program");
    name = name ? name : key->usual;
    key->program = hutch_which(h, strchr(name, '/') ? hutch_path(h, name) : name);
    return key->program
               ? NULL
               : hutch_format(h, "the host has no %s that the sandbox cannot change", name);
}

static const char *find_ssh_key(hutch *h, const struct git_config *user, struct key *key)
{
    const char *name = git_config_get(user, "user.signingkey");
    const char *command = git_config_get(user, "gpg.ssh.defaultkeycommand");
    if (!name && command) {
        const char *keys = hutch_output(h, LIST("sh", "-c", command));
        name = key->literal = keys ? arena_copy(hutch_arena(h), keys, strcspn(keys, "\n")) : NULL;
    }
    if (!name || !*name)
        return NO_KEY;
    if (text_after(name, "key::"))
        key->literal = text_after(name, "key::");
    else if (text_after(name, "ssh-"))
        key->literal = name;
    if (key->literal)
        return NULL;
    key->name = hutch_path(h, name);
    if (hutch_steered(h, key->name))
        return hutch_format(h, "the sandbox can change the key %s; move it out of the project",
                            key->name);
    return path_exists(key->name) ? NULL : hutch_format(h, "the key %s is missing", key->name);
}

/* Like git, this falls back to the committer's name. */
static const char *find_gpg_key(hutch *h, const struct git_config *user, struct key *key)
{
    const char *name = git_config_get(user, "user.name");
    const char *email = git_config_get(user, "user.email");
    key->name = git_config_get(user, "user.signingkey");
    if (!key->name && name && email)
        key->name = hutch_format(h, "%s <%s>", name, email);
    return key->name ? NULL : NO_KEY;
}

static void tell_of_other_key(hutch *h, const struct git_loader *user)
{
    struct git_config own = {0};
    const char *path = path_join(user->arena, user->repository->common, "config");
    git_config_read(user->arena, path, &own);
    const char *named = git_config_get(&own, "user.signingkey");
    if (named && !text_equal(named, git_config_get(&user->config, "user.signingkey")))
        hutch_say(h, HUTCH_WARNING,
                  "--sign: the key that %s names is not used; name it in your own git "
                  "configuration, under includeIf",
                  path);
}

const char *key_find(hutch *h, struct key *key)
{
    struct arena *arena = hutch_arena(h);
    const char *project = hutch_fact(h, "project"), *own = path_join(arena, project, ".git");
    struct git_repository repository = {project, own, own}, found = {0};
    if (git_repository_find(arena, project, &found) && found.verified)
        repository = found;
    struct git_loader user = {arena, hutch_fact(h, "home"), &repository};
    const char *problem = load(h, &user);
    if (problem)
        return problem;
    tell_of_other_key(h, &user);

    const char *format = git_config_get(&user.config, "gpg.format");
    for (size_t i = 0; i < COUNT(formats); i++)
        if (text_equal(formats[i].format, format ? format : "openpgp"))
            *key = formats[i];
    if (!key->format)
        return hutch_format(h, "gpg.format is \"%s\"; set it to openpgp, x509 or ssh", format);
    problem = (text_equal(format, "ssh") ? find_ssh_key : find_gpg_key)(h, &user.config, key);
    return problem ? problem : find_program(h, &user.config, key);
}
