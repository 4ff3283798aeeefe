/* Shows the daemon that the docker or podman command would use. */
#include "helpers/endpoint.h"

static const char *member(hutch *h, const char *path, const char *const *keys)
{
    struct json *value = NULL;
    hutch_read_json(h, path, &value);
    for (; *keys; keys++)
        value = json_get(value, *keys);
    return json_string(value);
}

/* The address of the chosen context; its name if it has none; NULL for the default. */
static const char *context_address(hutch *h, const char *config)
{
    const char *name = hutch_getenv("DOCKER_CONTEXT");
    if (!name)
        name = member(h, hutch_format(h, "%s/config.json", config), LIST("currentContext"));
    if (!name || !*name || text_equal(name, "default"))
        return NULL;
    struct strings folders = {0};
    folder_list(hutch_arena(h), hutch_format(h, "%s/contexts/meta", config), &folders);
    for (size_t i = 0; i < folders.count; i++) {
        char *path = hutch_format(h, "%s/contexts/meta/%s/meta.json", config, folders.items[i]);
        const char *address = member(h, path, LIST("Endpoints", "docker", "Host"));
        if (address && text_equal(member(h, path, LIST("Name")), name))
            return address;
    }
    return hutch_format(h, "the unknown context \"%s\"", name);
}

static int32_t announce(hutch *h, const char *address)
{
    hutch_say(h, HUTCH_WARNING,
              "--docker: access to %s equals root on the host, or your account if it is rootless; "
              "--containers runs an engine inside instead",
              address);
    hutch_pass_env(h, "DOCKER_API_VERSION");
    return hutch_setenv(h, "DOCKER_HOST", address, 0);
}

/* The socket keeps its path, since tools pass that to the daemon to mount it into containers. */
static int32_t share_socket(hutch *h, const char *const *places)
{
    const char *socket = socket_find(places);
    if (!socket)
        return hutch_missing(h, "docker",
                             "no socket that you may use at %s; start the daemon, join its group "
                             "or set DOCKER_HOST",
                             text_join(hutch_arena(h), places, ", "));
    socket = path_real(hutch_arena(h), socket);
    const char *address = hutch_format(h, "unix://%s", socket);
    hutch_bind(h, socket, NULL, 0);
    if (strstr(socket, "podman") || hutch_getenv("CONTAINER_HOST"))
        hutch_setenv(h, "CONTAINER_HOST", address, 0);
    return announce(h, address);
}

static int32_t plan(hutch *h)
{
    const char *address = hutch_getenv("DOCKER_HOST");
    if (!address)
        address = context_address(h, hutch_env_path(h, "DOCKER_CONFIG", "~/.docker"));
    if (!address)
        address = hutch_getenv("CONTAINER_HOST");
    if (!address)
        return share_socket(h, LIST("/run/docker.sock", hutch_runtime_path(h, "docker.sock"),
                                    hutch_runtime_path(h, "podman/podman.sock"),
                                    "/run/podman/podman.sock"));

    const char *path = text_after(address, "unix://"), *tcp = text_after(address, "tcp://");
    if (path)
        return share_socket(h, LIST(hutch_path(h, path)));
    struct endpoint daemon;
    if (!tcp || hutch_getenv("DOCKER_TLS_VERIFY") || !endpoint_parse(hutch_arena(h), tcp, &daemon))
        return hutch_missing(h, "docker",
                             "cannot share %s; set DOCKER_HOST to unix://PATH, or to "
                             "tcp://HOST:PORT without TLS",
                             address);
    daemon.port = daemon.port ? daemon.port : 2375;
    hutch_reach(h, daemon, 0);
    return announce(h, address);
}

HUTCH_PLUGIN(.plan = plan)
