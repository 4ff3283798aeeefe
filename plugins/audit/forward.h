/* Sends records to a syslog socket, where the journal listens too. */
#pragma once

/* Sends each line. Returns 0 or a negative errno. */
int forward_lines(const char *socket_path, const char *lines);
