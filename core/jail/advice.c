#include "jail/advice.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/texts.h"
#include "helpers/text.h"

static const struct {
    const char *file, *value, *mend;
} causes[] = {
    {"/proc/sys/kernel/unprivileged_userns_clone", "0\n",
     "kernel.unprivileged_userns_clone is 0; run `sudo sysctl kernel.unprivileged_userns_clone=1`"},
    {"/proc/sys/user/max_user_namespaces", "0\n",
     "user.max_user_namespaces is 0; run `sudo sysctl user.max_user_namespaces=16384`"},
    {"/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n",
     "AppArmor restricts them; copy hutch's profile (share/hutch/apparmor/hutch) to "
     "/etc/apparmor.d/, check the path in it, and run `sudo apparmor_parser -r "
     "/etc/apparmor.d/hutch`"},
};

static const char *namespace_mend(struct arena *arena, int error)
{
    for (size_t i = 0; i < sizeof causes / sizeof *causes; i++)
        if (text_equal(text_of_file(arena, causes[i].file), causes[i].value))
            return causes[i].mend;
    if (error == ENOSPC)
        return "one of the limits in /proc/sys/user is reached; raise it with sysctl";
    if (getenv("HUTCH_RUN"))
        return "this is already a sandbox; start the outer one with --nested";
    if (strstr(text_of_file(arena, "/proc/self/status"), "Seccomp:\t2"))
        return "a system call filter forbids it, as a container's does; start that with hutch's "
               "profile, `--security-opt seccomp=/usr/share/hutch/seccomp/container.json`";
    return "the kernel needs user namespaces (Linux 5.15 or later), and a chroot cannot have them";
}

int advise_on_namespaces(int error)
{
    auto_arena struct arena scratch = {0};
    return fail("user namespaces are refused (%s): %s", strerror(error),
                namespace_mend(&scratch, error));
}

int advise_on_root_id(void)
{
    return fail("root needs the capability SETFCAP to enter a user namespace; run hutch as an "
                "ordinary user, or start the container with `--cap-add SETFCAP`");
}

int advise_on_new_root(int error)
{
    auto_arena struct arena scratch = {0};
    return error == EPERM ? fail("a new root is refused: %s", namespace_mend(&scratch, error))
                          : fail_with(error, "enter the new root");
}

int advise_on_proc(int error)
{
    return fail("a fresh /proc is refused (%s): parts of this one are covered, as in a container; "
                "start that with `--security-opt systempaths=unconfined` (Docker) or "
                "`--security-opt unmask=/proc/*` (Podman)",
                strerror(error));
}
