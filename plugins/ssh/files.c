#include "files.h"

#include <pwd.h>

#include "helpers/ssh_config.h"

/* ssh takes the first value that it reads, so these win over the user's. */
static const char overrides[] = "# hutch: the host's sockets and DNS are out of reach in here.\n"
                                "IdentityAgent SSH_AUTH_SOCK\n"
                                "AddKeysToAgent no\n"
                                "ControlPath none\n"
                                "CanonicalizeHostname no\n"
                                "CheckHostIP no\n"
                                "UpdateHostKeys no\n";

static bool is_private(const char *text)
{
    return strstr(text, "PRIVATE KEY-----");
}

/* Every file passes here, so no name or setting gets a private key copied. */
static bool add_text(hutch *h, struct ssh_files *files, struct ssh_file file)
{
    if (is_private(file.text)) {
        if (!list_has(strings_list(&files->keys), file.path))
            strings_add(hutch_arena(h), &files->keys, file.path);
        return false;
    }
    for (size_t i = 0; i < files->count; i++)
        if (text_equal(files->copies[i].path, file.path))
            return true;
    *ARENA_PUSH(hutch_arena(h), files->copies, files->count) = file;
    return true;
}

/* A link that the sandbox planted must not get some other file copied in. */
static const char *read_trusted(hutch *h, const char *path)
{
    return hutch_steered(h, path) ? NULL : hutch_read(h, path);
}

static bool add_file(hutch *h, struct ssh_files *files, const char *path, uint32_t flags)
{
    const char *text = read_trusted(h, path);
    return text && add_text(h, files, (struct ssh_file){path, text, flags});
}

/* Takes a file if it is a key of either kind. Returns whether it is a public one. */
static bool add_key(hutch *h, struct ssh_files *files, const char *path)
{
    const char *text = read_trusted(h, path);
    if (!text || (!text_ends(path, ".pub") && !is_private(text)))
        return false;
    return add_text(h, files, (struct ssh_file){path, text, 0});
}

/* Given only the public half of an IdentityFile, ssh finds the key in the agent. */
static void add_identity(hutch *h, struct ssh_files *files, const char *path)
{
    bool is_public = add_key(h, files, path);
    bool paired = add_key(h, files, hutch_format(h, "%s.pub", path));
    add_key(h, files, hutch_format(h, "%s-cert.pub", path));
    files->unpaired |= !is_public && !paired && path_exists(path);
}

/* NULL for a name that depends on the destination or the working directory. */
static const char *setting_path(hutch *h, const struct ssh_files *files, const char *value)
{
    for (const char *const *home = LIST("~/", "%d/", "${HOME}/"); *home; home++)
        if (text_after(value, *home))
            return hutch_path(h, hutch_format(h, "%s/%s", files->home, text_after(value, *home)));
    return value[0] == '/' ? hutch_path(h, value) : NULL;
}

static void add_named(hutch *h, struct ssh_files *files, struct ssh_setting setting)
{
    const char *path = setting_path(h, files, setting.value);
    if (!path)
        return;
    if (text_equal(setting.keyword, "identityfile"))
        add_identity(h, files, path);
    else if (text_equal(setting.keyword, "userknownhostsfile"))
        add_file(h, files, path, HUTCH_WRITE);
    else if (list_has(LIST("certificatefile", "globalknownhostsfile"), setting.keyword))
        add_file(h, files, path, 0);
}

/* ssh goes by the user's account, whatever HOME says. */
static const char *account_home(hutch *h)
{
    const struct passwd *account = getpwuid(getuid());
    return account ? hutch_path(h, account->pw_dir) : hutch_fact(h, "home");
}

void ssh_files_find(hutch *h, struct ssh_files *files)
{
    struct arena *arena = hutch_arena(h);
    files->home = account_home(h);
    const char *folder = files->folder = path_join(arena, files->home, ".ssh");
    const char *path = path_join(arena, folder, "config");
    struct ssh_config config = {.home = files->home};
    ssh_config_load(h, path, &config);
    if (config.untrusted) {
        /* It could name a program for `ssh -G` to run, or a secret to copy. */
        hutch_say(h, HUTCH_WARNING,
                  "--ssh: ignoring your ssh configuration, since the sandbox can change %s; move "
                  "that out of the project and of writable maps",
                  config.untrusted);
        config = (struct ssh_config){0};
        files->unconfigured = true;
    }
    if (config.file_count == 0)
        add_text(h, files, (struct ssh_file){path, "", 0});
    for (size_t i = 0; i < config.file_count; i++)
        add_text(h, files, (struct ssh_file){config.files[i].path, config.files[i].text, 0});

    add_file(h, files, path_join(arena, folder, "known_hosts"), HUTCH_WRITE);
    add_file(h, files, path_join(arena, folder, "known_hosts2"), HUTCH_WRITE);
    for (size_t i = 0; i < config.setting_count; i++)
        add_named(h, files, config.settings[i]);
    struct strings names = {0};
    folder_list(arena, folder, &names);
    for (size_t i = 0; i < names.count; i++)
        add_key(h, files, path_join(arena, folder, names.items[i]));
}

/* Whether the plan shows the file's folder under this name already. */
static bool is_shown(hutch *h, const char *path)
{
    const char *folder = path_parent(hutch_arena(h), path);
    return text_equal(folder, path_real(hutch_arena(h), folder)) &&
           hutch_access(h, folder) != HUTCH_HIDDEN;
}

void ssh_files_show(hutch *h, const struct ssh_files *files, bool keys)
{
    const char *config = path_join(hutch_arena(h), files->folder, "config");
    for (size_t i = 0; i < files->count; i++) {
        struct ssh_file file = files->copies[i];
        /* With neither half of a key, IdentitiesOnly would leave ssh nothing to offer. */
        if (text_equal(file.path, config))
            file.text =
                hutch_format(h, "%s%s\n%s", overrides,
                             files->unpaired && !keys ? "IdentitiesOnly no\n" : "", file.text);
        if (!is_shown(h, file.path))
            hutch_show_copy(h, file.path, file.text, file.flags);
    }
    for (size_t i = 0; keys && i < files->keys.count; i++)
        if (!is_shown(h, files->keys.items[i]))
            hutch_bind(h, files->keys.items[i], NULL, 0);
}
