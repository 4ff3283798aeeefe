/* Passes a response on, with placeholders where it held values. A leg calls these in turn. */
#pragma once

#include "stream.h"

/* `stream->response` is read. If it is an interim one, that is cleared for the next. */
void response_head(struct stream *stream);
void response_body(struct stream *stream, const char *bytes, size_t size);
void response_end(struct stream *stream);
/* The server will not complete it. */
void response_cut(struct stream *stream, uint32_t reason);
