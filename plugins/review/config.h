/* A repository's settings, which are held unless the sandbox changed only harmless ones. */
#pragma once

#include "scan.h"

/* If the entry is such a file, releases it, and merges it with the host's key by key. */
void config_release(struct entry *entry);
