/* The parts of the guest's init. */
#pragma once

#include "doors.h"
#include "setup.h"

struct guest {
    struct wire wire; /* first, for its handler */
    struct doors doors;
    struct arena arena;
    struct buffer received; /* the setup as it came */
    struct setup setup;
    struct strings arguments, variables;
    const char *folder;
    uint32_t socket_count;
    int terminal;
    pid_t command;
};

/* Says on the console what could not be done, with errno, and turns the machine off. */
_Noreturn __attribute__((format(printf, 1, 2))) void guest_fail(const char *format, ...);

/* Loads the initramfs's modules, joins the network, and returns the control port. */
int guest_boot(void);
/* Builds the tree from the steps, and enters the new root. */
void guest_furnish(struct guest *guest);
void guest_start_command(struct guest *guest);
