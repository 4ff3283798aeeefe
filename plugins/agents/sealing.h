/* Under --seal: describes the agent's keys and logins, for the plugin that keeps them outside. */
#pragma once

#include "folders.h"
#include "grants.h"

/* [plan] `folders` is NULL where the state is not private. */
void sealing_plan(const struct grants *grants, const struct needs *needs,
                  const struct folders *folders);
