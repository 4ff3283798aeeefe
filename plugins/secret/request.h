/* Judges a request, and puts the real credentials into it. A leg calls these in turn. */
#pragma once

#include "stream.h"

void request_head(struct stream *stream);
void request_body(struct stream *stream, const char *bytes, size_t size);
void request_end(struct stream *stream);
