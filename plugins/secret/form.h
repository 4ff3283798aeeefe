/* The parameters of a query or a form. */
#pragma once

#include "head.h"

/* Decoded. Some servers also divide them at ";", which `separators` may include. */
struct fields form_parse(struct arena *arena, const char *text, const char *separators);
char *form_write(struct arena *arena, const struct fields *form);
/* What follows the "?" of a target, or "". */
const char *form_of_target(const char *target);
