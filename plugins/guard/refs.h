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
struct refs refs_read(struct arena *arena, const struct git_repository *git, const char *snapshot);
