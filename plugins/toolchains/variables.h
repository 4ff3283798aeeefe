/* The user's variables that lead to programs, libraries and their data. */
#pragma once

#include "table.h"

/* Shows what the variables in the table's "paths" name, and passes them on. */
void variables_follow(hutch *h, struct table *table);
/* Passes on each other variable that points into an installation which shows, as the activation of
 * an environment sets many. */
void variables_pass_installed(hutch *h, const struct table *table);
