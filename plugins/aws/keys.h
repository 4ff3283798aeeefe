/* A profile's keys inside: real ones that are kept fresh, or under --seal made-up ones. */
#pragma once

#include "common/renewal.h"
#include "profile.h"

struct keys {
    struct profile profile;
    struct strings hosts; /* where they are used */
    struct renewal renewal;
    int exported; /* the file inside that has the AWS CLI's latest answer */
};

int32_t keys_plan(hutch *h, struct keys *keys);
int32_t keys_prepare(hutch *h, struct keys *keys);
/* On the event "started". */
void keys_start(hutch *h, struct keys *keys);
