/* `hutch audit`. */
#pragma once

#include <hutch/plugin.h>

int32_t audit_command(hutch *h, const char *const *arguments);
