#include "loader/service.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include "base/process.h"
#include "helpers/cleanup.h"
#include "helpers/text.h"
#include "jail/landlock.h"
#include "jail/seccomp.h"
#include "loader/object.h"

enum { CHANNEL_FD = 3 };

int service_start(const struct plugin *plugin, const char *name, const char *const *readable)
{
    int pair[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0)
        return -errno;
    auto_close int ours = pair[0], theirs = pair[1];
    auto_arena struct arena scratch = {0};
    struct strings words = {0};
    const char *object = plugin_file(&scratch, plugin, ".so");
    const char *filter =
        json_true(json_get(plugin->manifest.root, "strict-service")) ? "strict" : "usual";
    if (!landlock_abi())
        say("this kernel has no Landlock, so the service of the plugin \"%s\" can read your files",
            plugin->name);
    for (const char *const *word = LIST(SERVICE_NAME, object, name, filter); *word; word++)
        strings_add(&scratch, &words, *word);
    for (; readable && *readable; readable++)
        strings_add(&scratch, &words, *readable);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, theirs, CHANNEL_FD);
    posix_spawn_file_actions_addclosefrom_np(&actions, CHANNEL_FD + 1);
    pid_t pid = process_spawn("/proc/self/exe", words.items, LIST(NULL), &actions, true);
    return pid < 0 ? pid : take_fd(&ours);
}

int service_main(const char *const *words, const struct hutch_host *calls)
{
    struct hutch_plugin hooks;
    prctl(PR_SET_NAME, SERVICE_NAME);
    signal(SIGPIPE, SIG_IGN);
    if (!words[0] || !words[1] || !words[2] || prctl(PR_SET_DUMPABLE, 0) < 0 ||
        prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return EXIT_HUTCH;
    /* The supervisor may have ended before the death signal was set. */
    if (poll(&(struct pollfd){.fd = CHANNEL_FD}, 1, 0) != 0)
        return EXIT_HUTCH;

    auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null < 0 || object_open(words[0], calls, &hooks) < 0 || !hooks.serve ||
        landlock_confine_service(words + 3) < 0 ||
        seccomp_confine(text_equal(words[2], "strict") ? FILTER_STRICT_SERVICE : FILTER_SERVICE) <
            0)
        return EXIT_HUTCH;
    for (int fd = 0; fd < CHANNEL_FD; fd++)
        if (dup2(null, fd) < 0)
            return EXIT_HUTCH;
    close_fd(&null);
    /* Exit handlers would only run into the walls. */
    _exit(hooks.serve(words[1], CHANNEL_FD));
}
