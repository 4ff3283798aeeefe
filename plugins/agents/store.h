/* What the plugin keeps in hutch's state, out of the reach of the sandbox and of the agents. */
#pragma once

#include "document.h"

/* A descriptor that holds off other runs' merges until it is closed, or a negative errno. */
int store_lock(hutch *h);
/* The changes to a host file that last for this project's sandboxes alone. */
struct changes store_recall(hutch *h, const char *file);
void store_remember(hutch *h, const char *file, const struct changes *changes);
/* Saves a copy under a label such as "inside", and returns a phrase that says where it is. */
const char *store_copy(hutch *h, const struct document *document, const char *label);
