/* Finds a kernel and its modules, as a distribution installs them. */
#pragma once

#include "helpers/sdk.h"

struct kernel {
    const char *path, *modules;     /* its file, and the folder of its modules */
    uint32_t payload, payload_size; /* where the file has the packed kernel */
};

/* Looks at --vm-kernel, or else at what is installed. Returns NULL, or advice for the user. */
const char *kernel_find(hutch *h, struct kernel *kernel);
