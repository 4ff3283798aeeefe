/* What the plugin's parts share. The state is made when it is first needed. */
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

/* Tells of a port that is published on its own number, and that neither the plan nor a grant names.
 */
static inline void announce_port(hutch *h, uint16_t port, const char *option)
{
    auto_buffer struct buffer fields = {0};
    buffer_printf(&fields, "{\"port\":%u,\"by\":\"%s\"}", port, option);
    hutch_emit(h, "published", buffer_text(&fields));
}
