#include "commands/commands.h"
#define S(n)                                                                                       \
    int command_##n(struct launch *launch)                                                         \
    {                                                                                              \
        (void)launch;                                                                              \
        return fail("not there yet");                                                              \
    }
S(help)
S(init) S(status) S(doctor) S(trust) S(runs)
    S(allow) int command_plugins_new(struct launch *l, const char *n)
{
    (void)l;
    return fail("%s", n);
}
int command_plugins_check(struct launch *l, const char *n)
{
    (void)l;
    return fail("%s", n);
}
