/* Shows the host's shared memory in place of a private one. */
#include "helpers/sdk.h"

static int32_t plan(hutch *h)
{
    if (!path_is_folder("/dev/shm"))
        return hutch_missing(h, "host-shm", "the host has no /dev/shm; mount a tmpfs there");
    return hutch_bind(h, "/dev/shm", NULL, HUTCH_WRITE);
}

HUTCH_PLUGIN(.plan = plan)
