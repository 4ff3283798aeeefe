/* TLS on both sides of the service. Any thread may call these. */
#pragma once

#include <openssl/ssl.h>

#include "sites.h"

struct tls;

typedef int protocol_chooser(SSL *tls, const unsigned char **chosen, unsigned char *chosen_size,
                             const unsigned char *offered, unsigned offered_size, void *data);

/* `authority` is the run's CA with its key, and `trust` what servers are checked against, in PEM.
 * Both must last. NULL if OpenSSL fails, as for the other two. */
struct tls *tls_start(const char *authority, const char *trust, protocol_chooser *choose);
/* With a certificate for the origin. */
SSL *tls_toward_client(struct tls *tls, const struct origin *origin);
/* With the checks that the site's credentials describe, and the client certificate in `values`. */
SSL *tls_toward_server(struct tls *tls, const struct site *site, const struct json *values);
