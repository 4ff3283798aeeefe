#include "keys.h"

#include "helpers/cleanup.h"
#include "helpers/text.h"

static const struct key keys[] = {
    {"rw_maps", "rw-map", KEY_TEXTS},
    {"ro_maps", "map", KEY_TEXTS},
    {"overlay_maps", "overlay-map", KEY_TEXTS, KEY_RESTRICTS},
    {"mask", "mask", KEY_TEXTS, KEY_RESTRICTS},
    {"mask_exceptions", "mask-except", KEY_TEXTS},
    {"deny_paths", "deny-path", KEY_TEXTS, KEY_RESTRICTS},
    {"deny_path_exceptions", "deny-path-except", KEY_TEXTS},
    {"hide_dotdirs", "hide-dotdir", KEY_TEXTS, KEY_RESTRICTS},
    {"env_pass", "env", KEY_TEXTS},
    {"env_from_file", "env-from-file", KEY_TEXTS},
    {"inherit_env", "inherit-env", KEY_SWITCH},
    {"private_home", "private-home", KEY_SWITCH, KEY_RESTRICTS},
    {"lockdown", "lockdown", KEY_SWITCH, KEY_RESTRICTS},

    {"network", "network", KEY_SWITCH},
    {"allow_hosts", "allow-host", KEY_TEXTS},
    {"allow_private_hosts", "allow-private-host", KEY_TEXTS},
    {"prompt_hosts", "ask", KEY_SWITCH},
    {"forward_ports", "forward-port", KEY_PORTS},
    {"publish_ports", "publish-port", KEY_PORTS},
    {"secret_hosts", "secret", KEY_PAIRS, KEY_RESTRICTS},
    {"allow_tcp_ports", NULL, KEY_PORTS, 0, "name each host with its port in allow_hosts"},

    {"agent_state", "agent-state", KEY_SWITCH},
    {"claude_dir", "claude-dir", KEY_TEXT},
    {"audit_log", "audit-log", KEY_SWITCH, KEY_RESTRICTS},
    {"terminal_passthrough", "terminal-passthrough", KEY_SWITCH},
    {"ssh", "ssh", KEY_SWITCH},
    {"x11", "x11", KEY_SWITCH},
    {"audio", "audio", KEY_SWITCH},
    {"kvm", "kvm", KEY_SWITCH},
    {"host_shm", "host-shm", KEY_SWITCH},
    {"pictures", "pictures", KEY_SWITCH},
    {"tailscale", "tailscale", KEY_SWITCH},
    {"systemd_user", "systemd-user", KEY_SWITCH},
    {"github", "github", KEY_SWITCH},
    {"aws", "aws", KEY_SWITCH},
    {"kube", "kube", KEY_SWITCH},
    {"gcloud", "gcloud", KEY_SWITCH},
    {"docker_config", "docker-config", KEY_SWITCH},
    {"browser_profile", NULL, KEY_TEXT, KEY_RESTRICTS, "remove the key, and use lockdown instead"},

    {"command", "command", KEY_TEXTS, KEY_BUILT_IN},
    {"trust_project_config", "trusted-folders", KEY_TEXTS, KEY_BUILT_IN | KEY_USER_ONLY},

    {"no_gpu", "gpu", KEY_INVERTED},
    {"no_docker", "docker", KEY_INVERTED},
    {"no_display", "display", KEY_INVERTED},
    {"no_worktree", "worktree", KEY_INVERTED},
    {"no_mise", "mise", KEY_INVERTED},
    {"no_toolchains", "toolchains", KEY_INVERTED},
    {"no_landlock", "landlock", KEY_INVERTED, KEY_RESTRICTS},
    {"no_seccomp", "seccomp", KEY_INVERTED, KEY_RESTRICTS},
    {"no_rlimits", "host-rlimits", KEY_SWITCH},
    {"no_hide_config", "hide-config", KEY_INVERTED, KEY_RESTRICTS},

    {"no_status_bar", NULL, KEY_IGNORED},
    {"status_bar_style", NULL, KEY_IGNORED},
    {"resize_redraw_key", NULL, KEY_IGNORED},
    {"update_check", NULL, KEY_IGNORED},
    {"no_save_config", NULL, KEY_IGNORED},
    {"macos_host_ipc", NULL, KEY_IGNORED},
    {"macos_chromium", NULL, KEY_IGNORED},
    {"macos_trustd", NULL, KEY_IGNORED},
    {"allow_pty", NULL, KEY_IGNORED},
    {"allow_loopback_listen", NULL, KEY_IGNORED},
    {"allow_loopback_connect", NULL, KEY_IGNORED},
};

const struct key *key_find(const char *name)
{
    for (size_t i = 0; i < COUNT(keys); i++)
        if (text_equal(keys[i].name, name))
            return &keys[i];
    return NULL;
}

const char *key_nearest(const char *name)
{
    const char *names[COUNT(keys) + 2] = {"commands"};
    for (size_t i = 0; i < COUNT(keys); i++)
        names[i + 1] = keys[i].name;
    return text_nearest(name, names);
}
