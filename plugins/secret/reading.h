/* Tells a POST that only reads from one that may write, by its JSON body. */
#pragma once

#include <stdbool.h>

#include "helpers/buffer.h"

/* If the body is one such request, these write it out as it was understood. */
bool reading_graphql_query(const struct buffer *body, struct buffer *out);
bool reading_lfs_download(const struct buffer *body, struct buffer *out);
