#include "pager.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>

/* Only the environment chooses: a repository's core.pager may be the sandbox's. */
static const char *pager_command(struct tools *tools)
{
    const char *command = getenv("GIT_PAGER") ? getenv("GIT_PAGER") : getenv("PAGER");
    if (command)
        return *command && !text_equal(command, "cat") ? command : NULL;
    return tools_find(tools, "less") ? "less" : NULL;
}

struct pager pager_open(struct tools *tools)
{
    bool terminal = isatty(STDOUT_FILENO),
         capable = terminal && !text_equal(getenv("TERM"), "dumb");
    struct pager pager = {STDOUT_FILENO, -1, terminal, capable && !hutch_getenv("NO_COLOR")};
    const char *command = capable ? pager_command(tools) : NULL;
    int ends[2];
    if (!command || pipe2(ends, O_CLOEXEC) < 0)
        return pager;
    struct program program = {.argv = LIST("sh", "-c", command), .slow = true};
    const char *const *defaults = LIST("LESS=FRX");
    program.env = getenv("LESS") ? NULL : defaults;
    pager.process = tools_start(tools, &program, ends[0]);
    close(ends[0]);
    if (pager.process < 0)
        close(ends[1]);
    else
        pager.fd = ends[1];
    return pager;
}

void pager_close(struct pager *pager)
{
    if (pager->process < 0)
        return;
    /* Ctrl-C is the pager's, which still has the terminal. */
    signal(SIGINT, SIG_IGN);
    close_fd(&pager->fd);
    TEMP_FAILURE_RETRY(waitpid(pager->process, NULL, 0));
}
