/* The plugin's state, which is made when it is first needed. */
#pragma once

#include "helpers/sdk.h"

struct ports {
    struct opener *opener;
    struct discovery *discovery;
};

static inline struct ports *state_of(hutch *h)
{
    if (!h->data)
        h->data = arena_alloc(hutch_arena(h), sizeof(struct ports));
    return h->data;
}
