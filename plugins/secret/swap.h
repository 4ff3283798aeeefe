/* Puts the real values where a request has placeholders. */
#pragma once

#include "stream.h"

/* Gives each use its values, renewed if they have run out, and teaches the stream's scrubber those
 * of the site. Returns false after a refusal. */
bool swap_fetch(struct stream *stream);
/* Changes the head. A signature comes last, so nothing may change it afterwards. */
void swap_head(struct stream *stream);
/* The server gave 401: has the credentials renewed. Returns false after a refusal. */
bool swap_rejected(struct stream *stream);
