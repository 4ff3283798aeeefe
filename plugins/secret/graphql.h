/* Tells a GraphQL request that only reads from one that may write. */
#pragma once

#include <stdbool.h>

#include "helpers/buffer.h"

/* If the JSON body is one request without a mutation, writes it out as it was understood. */
bool graphql_rewrite_query(const struct buffer *body, struct buffer *out);
