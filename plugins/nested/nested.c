/* Opens the system calls that bubblewrap and its kin need. */
#include <hutch/plugin.h>

static int32_t plan(hutch *h)
{
    return hutch_syscalls(h, "nested");
}

HUTCH_PLUGIN(.plan = plan)
