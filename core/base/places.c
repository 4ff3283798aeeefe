#include "base/places.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/stat.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/links.h"
#include "helpers/path.h"

static const char *absolute_variable(const char *name)
{
    const char *value = getenv(name);
    return value && value[0] == '/' ? value : NULL;
}

/* From memory, since fgetpwent seeks once for each line. */
static const struct passwd *local_account(void)
{
    auto_arena struct arena scratch = {0};
    const char *text = text_of_file(&scratch, "/etc/passwd");
    FILE *file = fmemopen((void *)text, strlen(text), "r");
    if (!file)
        return NULL;
    const struct passwd *account = NULL;
    for (uid_t uid = getuid(); (account = fgetpwent(file)) && account->pw_uid != uid;)
        ;
    fclose(file);
    return account;
}

static int find_user(struct arena *arena, struct places *places)
{
    const struct passwd *local = local_account(), *account = local ? local : getpwuid(getuid());
    const char *home = absolute_variable("HOME");
    if (!home && (!account || account->pw_dir[0] != '/'))
        return fail("the home folder is unknown; set HOME to an absolute path");
    places->home_as_spelt = path_clean(arena, home ? home : account->pw_dir);
    places->home = path_real(arena, places->home_as_spelt);
    if (account && account->pw_dir[0] == '/' && !text_equal(account->pw_dir, places->home_as_spelt))
        places->account_home = path_real(arena, account->pw_dir);
    places->user = arena_strdup(arena, account ? account->pw_name : "user");
    if (!local)
        places->passwd_line = arena_printf(arena, "%s:x:%u:%u:%s:%s:%s\n", places->user, getuid(),
                                           getgid(), account ? account->pw_gecos : "", places->home,
                                           account ? account->pw_shell : "");
    return 0;
}

static const char *own_folder(struct arena *arena, struct places *places, const char *variable,
                              const char *usual, const char *name)
{
    const char *base = variable ? absolute_variable(variable) : NULL;
    base = base ? base : path_join(arena, places->home, usual);
    return host_resolve(arena, path_join(arena, base, name), &places->own_links);
}

/* `su` leaves another user's XDG_RUNTIME_DIR in the environment. */
static const char *runs_folder(struct arena *arena, const char *state)
{
    const char *runtime = absolute_variable("XDG_RUNTIME_DIR");
    struct stat status;
    if (runtime && stat(runtime, &status) == 0 && status.st_uid == getuid())
        return path_real(arena, path_join(arena, runtime, "hutch"));
    return path_join(arena, state, "runs");
}

int places_find(struct arena *arena, struct places *places)
{
    auto_free char *project = getcwd(NULL, 0);
    if (!project)
        return fail_with(errno, "find the working directory");
    const char *binary = host_link_text(arena, "/proc/self/exe");
    if (!binary)
        return fail_with(errno, "find hutch's own file through /proc");
    unsigned run = 0;
    if (getrandom(&run, sizeof run, 0) < 0)
        return fail_with(errno, "make an identifier");
    if (find_user(arena, places) < 0)
        return FAILED;

    places->run = arena_printf(arena, "%08x", run);
    places->project = arena_strdup(arena, project);
    places->config = own_folder(arena, places, "XDG_CONFIG_HOME", ".config", "hutch");
    places->config_file = path_join(arena, places->config, "config.json");
    places->state = own_folder(arena, places, "XDG_STATE_HOME", ".local/state", "hutch");
    places->cache = own_folder(arena, places, "XDG_CACHE_HOME", ".cache", "hutch");
    places->runs = runs_folder(arena, places->state);
    places->binary = binary;
    places->system_plugins =
        path_real(arena, path_join(arena, path_parent(arena, binary), PLUGINS_FROM_BINARY));
    places->user_plugins = own_folder(arena, places, NULL, ".local/lib", "hutch/plugins");
    return 0;
}
