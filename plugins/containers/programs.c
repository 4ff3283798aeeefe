#include "programs.h"

#define ENGINE_PACKAGE "docker.io (elsewhere, moby-engine or docker)"

static const struct {
    const char *name, *package; /* NULL if the engine does without */
} wanted[] = {
    {"dockerd", ENGINE_PACKAGE},
    {"containerd", "containerd"},
    {"runc", "runc"},
    {"containerd-shim-runc-v2", "containerd"},
    {"iptables", "iptables"},
    {"slirp4netns", "slirp4netns"},
    {"docker-init"},
    {"docker"},
};

/* Debian leaves /usr/sbin off an ordinary user's PATH. */
static const char *find(hutch *h, const char *name)
{
    const char *found = hutch_which(h, name), *system = hutch_format(h, "/usr/sbin/%s", name);
    return found ? found : access(system, X_OK) == 0 ? system : NULL;
}

const char *programs_find(hutch *h, struct strings *programs)
{
    for (size_t i = 0; i < COUNT(wanted); i++) {
        const char *path = find(h, wanted[i].name);
        if (path)
            strings_add(hutch_arena(h), programs, path);
        else if (wanted[i].package)
            return hutch_format(h, "%s is not installed; install %s", wanted[i].name,
                                wanted[i].package);
    }
    if (access(TUN, R_OK | W_OK) < 0)
        return hutch_format(h, TUN ": %s; run `sudo modprobe tun`, and `sudo chmod 666 " TUN "`",
                            strerror(errno));
    return NULL;
}

/* `docker compose` and `docker buildx`, where the user has installed them for themselves. */
static void show_client_plugins(hutch *h)
{
    const char *folder = hutch_path(h, "~/.docker/cli-plugins");
    struct strings names = {0};
    folder_list(hutch_arena(h), folder, &names);
    for (size_t i = 0; i < names.count; i++)
        hutch_expose(h, path_join(hutch_arena(h), folder, names.items[i]), HUTCH_OPTIONAL);
}

const char *programs_show(hutch *h, const struct strings *programs)
{
    struct arena *arena = hutch_arena(h);
    struct strings folders = {0};
    for (size_t i = 0; i < programs->count; i++) {
        const char *folder = path_parent(arena, programs->items[i]);
        if (!path_within(folder, "/usr"))
            hutch_expose(h, programs->items[i], 0);
        if (!list_has(strings_list(&folders), folder))
            strings_add(arena, &folders, folder);
    }
    show_client_plugins(h);
    return hutch_format(h, "%s:/usr/sbin:/usr/bin:/sbin:/bin",
                        text_join(arena, folders.items, ":"));
}
