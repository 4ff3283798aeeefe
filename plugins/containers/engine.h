/* The parts of the helper. All of it runs inside the sandbox. */
#pragma once

#include <sys/types.h>

#include "helpers/text.h"
#include "inside.h"

#define ENGINE_LOG INSIDE "/engine.log"

enum { CHANNEL = 0 };

/* Tells the plugin why, with errno or else the log's last line, and exits. */
_Noreturn void engine_fail(const char *action, int error);

/* Carries bytes between two stream sockets, in a child, until both have ended. Closes them. */
void carry_in_child(int first, int second);

/* Locks the first free store for as long as this process lives, clears the containers of an earlier
 * run out of it, and returns its path. */
const char *store_take(struct arena *arena, unsigned *number);

/* Starts dockerd on that listening socket, in namespaces of its own, and its way to the sandbox's
 * network. Returns a pipe that ends when it does. */
int daemon_start(struct arena *arena, const char *store, int listener);

/* Answers one request for a socket of the sandbox's network. */
void proxy_give_socket(int listener);
/* What dockerd runs for each published port. */
int proxy_main(char **words);
/* What the engine runs as runc. */
int runc_main(char **words);
