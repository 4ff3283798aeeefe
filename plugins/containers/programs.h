/* The distribution's engine, and what it needs beside it. */
#pragma once

#include "helpers/sdk.h"

#define TUN "/dev/net/tun"

/* Lists their files. Returns NULL, or advice for the user. */
const char *programs_find(hutch *h, struct strings *programs);
/* [plan] Shows them and the user's own clients inside, and returns a PATH that has them. */
const char *programs_show(hutch *h, const struct strings *programs);
