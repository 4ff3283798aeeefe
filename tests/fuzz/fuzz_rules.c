#include <stdlib.h>

#include "fuzz.h"
#include "helpers/text.h"
#include "net/rules.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    struct rule all[2] = {{RULE_ALLOW}, {RULE_DENY}};
    if (rule_parse(&arena, arena_copy(&arena, data, size), &all[0]))
        return 0;
    const char *host = all[0].host;
    uint16_t port = all[0].port ? all[0].port : PORT_TLS;
    if (!rules_decide(&(struct rules){all, 1}, host, port).allowed ||
        rule_covers(&all[0], arena_printf(&arena, "x%s", host)))
        abort();

    /* The way in which hutch prints a rule names the same rule. */
    if (rule_parse(&arena, host_and_port(&arena, host, all[0].port), &all[1]) ||
        !text_equal(all[1].host, host) || all[1].port != all[0].port ||
        rules_decide(&(struct rules){all, 2}, host, port).allowed)
        abort();
    return 0;
}
