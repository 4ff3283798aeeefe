/* Keeps git inside from trying to remove the mount points in a work tree. */
#pragma once

#include "find.h"

/* If there are any, puts the script `inside/git` on PATH, with a list of them. */
int32_t spare_mount_points(const struct finds *finds);
