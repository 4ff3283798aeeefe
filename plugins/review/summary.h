/* A few lines on what a run left pending, for the user at the terminal. */
#pragma once

#include "store.h"

/* The store must be settled. Each line ends with a newline. */
void summary_add(struct buffer *out, struct store *store);
