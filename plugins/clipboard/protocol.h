/* A request is a line, and for a copy the text, up to the end of the stream. The reply is one byte,
 * and then the result or the reason for refusing. */
#pragma once

#define CLIPBOARD_SOCKET "/run/hutch-clipboard/socket"

#define REQUEST_TYPES "types"
#define REQUEST_READ "read " /* and a type */
#define REQUEST_COPY "copy"

enum { REPLY_DONE = '+', REPLY_REFUSED = '-', COPY_MAX = 1 << 20, IMAGE_MAX = 64 << 20 };
