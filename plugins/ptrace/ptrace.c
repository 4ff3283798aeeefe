/* Opens the system calls that debuggers need. */
#include <hutch/plugin.h>

static int32_t plan(hutch *h)
{
    return hutch_syscalls(h, "ptrace");
}

HUTCH_PLUGIN(.plan = plan)
