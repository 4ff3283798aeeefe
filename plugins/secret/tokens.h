/* Requests that get tokens: a login's refresh, and a registry's exchange. No real token that they
 * return goes inside. */
#pragma once

#include "stream.h"

enum { TOKEN_MESSAGE_MAX = 64 * 1024 };

/* Whether the request is for the token URL of one of the site's logins. */
bool tokens_is_refresh(const struct stream *stream);
/* Judges the gathered body and fetches the values. Returns the body to send, or NULL if the stream
 * has been answered. */
const char *tokens_request(struct stream *stream);
/* Takes the gathered body of a 2xx response, and answers the stream. */
void tokens_response(struct stream *stream);
/* The stream brings no tokens. Lets others refresh, and answers it if someone else has. */
void tokens_give_up(struct stream *stream);
