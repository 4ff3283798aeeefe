/* QEMU's arguments, which alone tell KVM from emulation, and its process. */
#pragma once

#include <sys/types.h>

#include "helpers/text.h"

struct machine {
    const char *qemu, *kernel, *initramfs;
    const char *mebibytes, *cpus;
    bool emulated;
};

/* Starts QEMU in a session of its own, with none of the command's variables. `port` is the other
 * end of the control port. `console` gets what QEMU and the kernel print. */
pid_t qemu_start(struct arena *arena, const struct machine *machine, const struct strings *shares,
                 int port, int console);
