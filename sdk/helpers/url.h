/* The network rule that reaches a URL. */
#pragma once

#include <stdbool.h>

#include "helpers/arena.h"

/* HOST or HOST:PORT for "[SCHEME://][USER@]HOST[:PORT][/PATH]", whose scheme is https unless it
 * says otherwise; NULL if it is no such thing. A scheme's usual port is spelt for an address or
 * localhost, which need one, and on request: a rule with a port does not check the TLS name. */
char *url_rule(struct arena *arena, const char *url, bool spell_port);
