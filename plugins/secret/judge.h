/* Whether a request may go out: by the rules, and under --seal by its credentials. */
#pragma once

#include "stream.h"

/* Both return false after a refusal. The first may ask for the body, by `stream->gathering`. */
bool judge_head(struct stream *stream);
/* For a signed request, once as much of its body is gathered as was asked for. */
bool judge_signature(struct stream *stream);
