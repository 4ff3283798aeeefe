/* Sends records to a syslog socket, where the journal listens too. */
#pragma once

/* Sends each line. The parts of a long one repeat `author`. Returns 0 or a negative errno. */
int forward_lines(const char *socket_path, const char *author, const char *lines);
