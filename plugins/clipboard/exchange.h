/* One request from inside, served with the host's own clipboard programs. */
#pragma once

#include <stdbool.h>

#include <hutch/plugin.h>

/* What the user permits at the moment of the request. */
struct permission {
    bool copy, paste, just_pressed;
};

/* The program that the host's clipboard is reached with. */
const char *exchange_program(bool writing);
/* Takes a copy of the socket. `open` counts the exchanges that have not ended. */
int32_t exchange_start(hutch *h, int client, struct permission permission, unsigned *open);
