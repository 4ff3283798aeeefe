/* Describes the sandbox's tree, so that the guest can build its like. Only folders at the top are
 * shared, and never /proc, /sys, /dev or VM_FOLDER, through which a guest could reach QEMU. */
#pragma once

#include "helpers/buffer.h"
#include "helpers/text.h"
#include "setup.h"

/* Starts as {arena}. */
struct survey {
    struct arena *arena;
    struct buffer steps;
    struct strings shares; /* a share's tag is its index */
    struct strings sockets;
    struct strings writable; /* mount points */
};

void survey_add(struct survey *survey, enum step kind, const char *first, const char *second);
/* Returns NULL, or why the tree cannot be served. */
const char *survey_tree(struct survey *survey);
