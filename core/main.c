#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>

#include "commands/commands.h"
#include "helpers/cleanup.h"
#include "loader/service.h"

/* About what the manifests and a plan take. */
enum { USUAL_HEAP = 288 * 1024 };

static const struct {
    const char *name;
    int (*run)(struct launch *launch);
} subcommands[] = {
    {"status", command_status},   {"doctor", command_doctor},    {"trust", command_trust},
    {"plugins", command_plugins}, {"runs", command_runs},        {"allow", command_allow},
    {"audit", command_of_plugin}, {"review", command_of_plugin},
};

static int dispatch(struct launch *launch, const char *const *words)
{
    /* These must work when a policy file is what is wrong. */
    bool bare = text_after(*words, "--help") || list_has(LIST("-h", "--version", "doctor"), *words);
    if (launch_open(launch, words, bare) < 0)
        return FAILED;
    const struct settings *settings = &launch->settings;
    if (settings_on(settings, "help") || settings_on(settings, "version"))
        return command_help(launch);
    if (bare && !text_equal(*words, "doctor"))
        return fail("--help and --version cannot be combined with a launch or a subcommand");
    for (size_t i = 0; i < COUNT(subcommands); i++)
        if (text_equal(subcommands[i].name, launch->arguments.subcommand))
            return subcommands[i].run(launch);
    return settings_on(settings, "init") ? command_init(launch) : command_run(launch);
}

/* One call maps these pages sooner than a fault for each would. */
static void warm_heap(void)
{
    mallopt(M_TOP_PAD, USUAL_HEAP);
    auto_free char *first = malloc(1);
    if (first)
        madvise(first - (uintptr_t)first % (size_t)getpagesize(), USUAL_HEAP, MADV_POPULATE_WRITE);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_HUTCH;
    const char *const *words = (const char *const *)argv + 1;
    if (text_equal(argv[0], SERVICE_NAME))
        return service_main(words);

    /* A closed one would be taken by the next file that hutch opens. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return EXIT_HUTCH;
    signal(SIGCHLD, SIG_DFL);
    warm_heap();

    struct launch launch = {0};
    int status = dispatch(&launch, words);
    /* Lookups may still run on their threads, and everything in `launch` lasts until here. */
    exit(status < 0 ? EXIT_HUTCH : status);
}
