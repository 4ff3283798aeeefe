/* The credentials that plugins describe for --seal: their hosts, their first values, and the
 * placeholders that go inside. */
#pragma once

#include "supply.h"

/* [planned] Adds those whose hosts the plan allows, and intercepts these. */
int32_t described_collect(hutch *h, struct sites *sites);
/* [planned] Finds the credential's file or program, and plans its variable or file inside. */
int32_t described_plan(hutch *h, struct supply *supply);
/* [prepare] Fetches the first values of each, makes the placeholders, and gives those in. */
int32_t described_prepare(hutch *h, struct supply *supplies, size_t count);
