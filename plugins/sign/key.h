/* The user's signing key, and the program that uses it. */
#pragma once

#include "helpers/sdk.h"

struct key {
    const char *format;  /* as in gpg.format */
    const char *usual;   /* the name of that format's usual program */
    const char *program; /* the host's */
    const char *name;    /* for gpg the key's name, and for ssh its path; or NULL */
    const char *literal; /* else the text of an ssh key that an agent has */
};

/* Reads the system's and the user's git configuration. Returns NULL, or the problem. */
const char *key_find(hutch *h, struct key *key);
