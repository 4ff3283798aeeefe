/* For a child that goes on without an exec. */
#pragma once

#include <stddef.h>

/* Closes every descriptor from 3 up but those given. */
void process_keep_only(const int *kept, size_t count);
/* Raises the soft limit on open files as far as it goes. */
void process_allow_more_files(void);
