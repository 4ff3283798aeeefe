/* `hutch review`. */
#pragma once

#include "helpers/sdk.h"

int32_t review_command(hutch *h, const char *const *arguments);
