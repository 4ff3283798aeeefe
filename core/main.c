#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/mman.h>

#include "calls/calls.h"
#include "commands/commands.h"
#include "helpers/cleanup.h"
#include "loader/service.h"

/* About what a launch takes, and the part of that whose every page is written. */
enum { USUAL_HEAP = 512 * 1024, DENSE_HEAP = 224 * 1024 };

static const struct {
    const char *name;
    int (*run)(struct launch *launch);
} subcommands[] = {
    {"status", command_status},   {"doctor", command_doctor},   {"trust", command_trust},
    {"plugins", command_plugins}, {"audit", command_of_plugin}, {"review", command_of_plugin},
};

/* These must work when a policy file is what is wrong. */
static bool is_bare(const char *word)
{
    return text_after(word, "--help") || list_has(LIST("-h", "--version", "doctor"), word);
}

static bool may_be_launch(const char *const *words)
{
    const char *word = *words;
    for (const struct subcommand_syntax *syntax = subcommand_syntax; syntax->name; syntax++)
        if (text_equal(syntax->name, word))
            return false;
    return !is_bare(word) && (!text_equal(word, "--dry-run") || list_has(words, "--no-dry-run"));
}

static int dispatch(struct launch *launch, const char *const *words)
{
    if (launch_open(launch, words, is_bare(*words)) < 0)
        return FAILED;
    const struct settings *settings = &launch->settings;
    const struct arguments *arguments = &launch->arguments;
    if (arguments->subcommand)
        jail_end(&launch->jail);
    if (settings_on(settings, "help") || settings_on(settings, "version"))
        return command_help(settings);
    if (is_bare(*words) && !text_equal(*words, "doctor"))
        return fail("--help and --version cannot be combined with a launch or a subcommand");
    if (settings_on(settings, "dry-run") && list_has(LIST("trust", "allow"), arguments->subcommand))
        return fail("%s has no --dry-run", arguments->subcommand);
    for (size_t i = 0; i < COUNT(subcommands); i++)
        if (text_equal(subcommands[i].name, arguments->subcommand))
            return subcommands[i].run(launch);
    if (arguments->subcommand)
        return (text_equal(arguments->subcommand, "runs") ? command_runs : command_allow)(
            &launch->loader, arguments);
    return settings_on(settings, "init") ? command_init(settings, arguments) : command_run(launch);
}

/* One call maps these pages sooner than a fault for each would. */
static void warm_heap(void)
{
    mallopt(M_TOP_PAD, USUAL_HEAP);
    auto_free char *first = malloc(1);
    if (first)
        madvise(first - (uintptr_t)first % (size_t)getpagesize(), DENSE_HEAP, MADV_POPULATE_WRITE);
}

int main(int argc, char **argv)
{
    if (argc < 1)
        return EXIT_HUTCH;
    const char *const *words = (const char *const *)argv + 1;
    struct hutch_host calls;
    calls_fill(&calls);
    if (text_equal(argv[0], SERVICE_NAME))
        return service_main(words, &calls);

    /* A closed one would be taken by the next file that hutch opens. */
    for (int fd = 0; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            return EXIT_HUTCH;
    signal(SIGCHLD, SIG_DFL);

    struct launch launch = {
        .jail = may_be_launch(words) ? jail_start(argv) : NO_JAIL,
        .loader = {.calls = &calls, .lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP},
    };
    warm_heap();
    int status = dispatch(&launch, words);
    jail_end(&launch.jail);
    launch_tell_refusal(&launch);
    /* Lookups may still run on their threads, and everything in `launch` lasts until here. */
    exit(status < 0 ? EXIT_HUTCH : status);
}
