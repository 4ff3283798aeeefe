/* Shows the sockets of the Nix and Guix daemons. Their stores are in every sandbox. */
#include "helpers/endpoint.h"

#define NIX_SOCKET "/nix/var/nix/daemon-socket/socket"
#define GUIX_SOCKET "/var/guix/daemon-socket/socket"

/* The usual socket comes with its folder, so that it outlasts a restart of the daemon. */
static bool share_socket(hutch *h, const char *variable, const char *usual)
{
    const char *named = hutch_getenv(variable);
    const char *socket = socket_find(LIST(text_after(named, "/") ? named : usual));
    if (!socket || hutch_steered(h, socket))
        return false;
    if (text_equal(socket, usual))
        hutch_bind(h, path_parent(hutch_arena(h), usual), NULL, 0);
    else
        hutch_bind(h, socket, usual, 0);
    return true;
}

/* Flakes need these lines. Others, such as access-tokens, may hold a secret. */
static void carry_features(hutch *h)
{
    const char *folder = hutch_env_path(h, "XDG_CONFIG_HOME", "~/.config");
    const char *path = hutch_format(h, "%s/nix/nix.conf", folder);
    if (hutch_steered(h, path))
        return;
    struct strings lines = text_split(hutch_arena(h), hutch_read(h, path), "\r\n"), kept = {0};
    for (size_t i = 0; i < lines.count; i++) {
        struct strings words = text_split(hutch_arena(h), lines.items[i], " \t=");
        if (words.count &&
            list_has(LIST("experimental-features", "extra-experimental-features"), words.items[0]))
            strings_add(hutch_arena(h), &kept, lines.items[i]);
    }
    if (kept.count)
        hutch_setenv(h, "NIX_CONFIG", text_join(hutch_arena(h), kept.items, "\n"), 0);
}

static int32_t plan(hutch *h)
{
    bool nix = share_socket(h, "NIX_DAEMON_SOCKET_PATH", NIX_SOCKET);
    bool guix = share_socket(h, "GUIX_DAEMON_SOCKET", GUIX_SOCKET);
    if (!nix && !guix)
        return hutch_missing(h, "nix",
                             "no socket that you may use at " NIX_SOCKET " or " GUIX_SOCKET
                             "; start the daemon");
    if (nix) {
        hutch_setenv(h, "NIX_REMOTE", "daemon", 0);
        hutch_pass_env(h, "NIX_PATH");
        carry_features(h);
    }
    hutch_say(h, HUTCH_WARNING, "--nix: the daemon fetches from any host, past the gateway");
    return 0;
}

HUTCH_PLUGIN(.plan = plan)
