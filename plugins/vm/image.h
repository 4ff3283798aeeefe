/* The unpacked kernel and the initramfs, which last in the cache until the kernel changes. */
#pragma once

#include "kernel.h"

/* The name that both files start with. It changes with the kernel and with the guest's init. */
const char *image_name(hutch *h, const struct kernel *kernel);
/* Makes NAME.kernel and NAME.initramfs in the cache unless they are there, and frees older ones. */
int32_t image_provide(hutch *h, const struct kernel *kernel, const char *name);
