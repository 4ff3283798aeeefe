/* What the runner inherited as the sandbox's command, and passes on to the real one. */
#pragma once

#include "setup.h"
#include "wire.h"

/* Reads the identity, the limits, the signals' settings and the kinds of the streams. */
void caller_describe(struct setup *setup);
/* Moves the standard streams to the wire. Returns the terminal, now raw, or -1 without one. */
int caller_attach(struct wire *wire, struct setup *setup);
/* Whether the runner may read that terminal. */
bool caller_is_in_foreground(int terminal);
/* The modes in which every key goes on to the guest's terminal. */
struct termios caller_raw_modes(struct termios modes);
