/* A plugin of another day, or a broken one. The test chooses which by these macros. */
#include <stdlib.h>

#include <hutch/plugin.h>

#ifndef SYMBOL
#define SYMBOL hutch_plugin_v1
#endif
#ifndef SIZE /* what the table claims */
#define SIZE sizeof(struct hutch_plugin)
#endif
#ifndef PREPARE
#define PREPARE NULL
#endif
#ifndef FUTURE /* a hook behind the last that this header has */
#define FUTURE NULL
#endif
#ifndef HOST_SIZE /* the least that it accepts */
#define HOST_SIZE sizeof(struct hutch_host)
#endif

static int32_t plan(hutch *h)
{
    return hutch_setenv(h, "MISFIT", "ran", 0);
}

__attribute__((unused)) static int32_t crash(hutch *h)
{
    (void)h;
    abort();
}

__attribute__((visibility("default"))) const struct hutch_plugin *
SYMBOL(const struct hutch_host *host)
{
    static const struct {
        struct hutch_plugin known;
        int32_t (*future)(hutch *h);
    } table = {{.size = SIZE, .plan = plan, .prepare = PREPARE}, FUTURE};
    return host->size >= HOST_SIZE ? &table.known : NULL;
}
