/* The organisation's ceiling over the plan's entries, whoever asks for them. A verdict is NULL for
 * what is permitted. */
#pragma once

#include "plan/plan.h"

/* Reads "never-map" and "only-hosts" into the plan, and denies the former wherever it shows. */
int judge_open(struct plan *plan);

/* On reading a real host path; with `whole`, on all that is below it too. */
const char *judge_path(const struct plan *plan, const char *real, bool whole);
/* On a bind or an overlay, before it is added. */
const char *judge_mount(const struct plan *plan, const struct mount *mount);
/* Adds to `permitted` what "only-hosts" leaves of a rule. The verdict is for one with nothing. */
const char *judge_rule(const struct plan *plan, struct arena *arena, const struct rule *rule,
                       struct rules *permitted);
/* On a user's allowing this host. */
const char *judge_host(const struct plan *plan, const char *host, uint16_t port, uint32_t flags);
const char *judge_port(const struct plan *plan, const struct port *port);
/* Cuts the finished rules and forwarded ports down to what is permitted. */
int judge_network(struct plan *plan);
