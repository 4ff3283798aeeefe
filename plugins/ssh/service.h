/* The confined process that stands between the sandbox and the user's agent. */
#pragma once

#include <stdint.h>

/* The first is OpenSSH's own limit. */
enum { AGENT_MESSAGE_MAX = 256 * 1024, AGENT_CLIENTS_MAX = 128 };

/* Passes on allowed requests and their replies, and refuses the others, until either side closes
 * or sends a message of an impossible length. A socket that would block ends it too. */
void agent_relay(int client, int agent);

/* Relays for each pair of a client and an agent connection that arrives on the channel. */
int32_t agent_serve(const char *name, int32_t channel);
