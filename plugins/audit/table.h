/* A record as a row of `hutch audit show`. */
#pragma once

#include "helpers/json.h"

void table_add_heading(struct buffer *out);
/* Takes any JSON value, and adds one line that is safe for a terminal. */
void table_add_row(struct buffer *out, const struct json *record);
