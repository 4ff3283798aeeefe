/* The server name in a TLS ClientHello. */
#pragma once

#include "helpers/cursor.h"
#include "net/rules.h"

enum { HELLO_MAX = 32 * 1024 };

enum hello { HELLO_INVALID, HELLO_INCOMPLETE, HELLO_NAMED };

/* Takes the first bytes of a connection. The name is normalised. */
enum hello hello_parse(struct cursor in, char name[static HOST_MAX + 2]);
