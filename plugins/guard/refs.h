/* A repository's refs at one moment, read without git. */
#pragma once

#include "helpers/git_repository.h"
#include "map.h"

struct refs {
    struct strings names;
    struct map objects; /* by name */
    bool partial;       /* some are unknown */
};

/* Text that differs once any ref has moved. It costs little, however many refs are packed. */
const char *refs_snapshot(struct arena *arena, const struct git_repository *git);
/* Whether the files that a snapshot was read from are all older than `since`. It reads none. */
bool refs_are_untouched(const struct git_repository *git, const char *snapshot, uint64_t since);
struct refs refs_read(struct arena *arena, const struct git_repository *git, const char *snapshot);
