/* Finds the host's repositories in a reviewed folder, and adds them to its store as `late`. */
#pragma once

#include "scan.h"

/* The folder's own, or those of its children, with their submodules and worktrees. */
void discover_at_start(struct store *store);
/* Any other whose files the sandbox changed, and worktrees that the host has added. */
void discover_in_scan(const struct scan *scan);
