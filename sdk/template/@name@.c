/* Every call and hook is documented in <hutch/plugin.h>, and the shorthands in <helpers/sdk.h>. */
#include <helpers/sdk.h>

/* Runs when the plugin is active, before anything starts, and for --dry-run too. */
static int32_t plan(hutch *h)
{
    return hutch_setenv(h, "@NAME@_ENABLED", "1", 0);
}

HUTCH_PLUGIN(.plan = plan)
