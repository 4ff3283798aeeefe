/* Which requests of the ssh-agent protocol may reach the user's agent. */
#pragma once

#include "helpers/cursor.h"

/* `request` is one message without its length. True for listing keys, signing and OpenSSH's session
 * binding, if they are well formed to the last byte. */
bool agent_request_allowed(struct cursor request);
