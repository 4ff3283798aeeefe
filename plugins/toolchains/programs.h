/* Shows the programs on the user's PATH, and learns from them which toolchains are installed. */
#pragma once

#include "lookup.h"

/* Fills the table's findings, and gives `lookup` the folders of PATH that show inside, without
 * those that the sandbox can write. */
void programs_show(hutch *h, struct table *table, struct lookup *lookup);
/* Shows what a user's variable names, if it is in the home folder: a program, a prefix or a folder
 * of one, or data. */
void programs_show_named(hutch *h, struct table *table, const char *path);
