/* State that is private to a project: only what the preset lists comes in, or goes back. */
#pragma once

#include "copies.h"
#include "exceptions.h"
#include "history.h"
#include "loose.h"
#include "relay.h"

struct merged_files {
    struct merged *items;
    size_t count;
};

struct private_state {
    const struct preset *preset;
    const char *repository;
    struct folders folders;
    struct exceptions exceptions;
    struct copies copies;
    struct history history;
    struct relay relay;
    struct merged **files;
    size_t file_count;
    struct loose *loose;
    size_t loose_count;
    bool has_hosts_folder;
    struct timespec launch; /* zero until it is prepared */
};

/* `settings` are the preset's files of that kind. `programs` are more paths to copy in. */
void private_plan(struct private_state *state, struct merged_files settings,
                  const char *const *programs);
/* Whether none of it is the host's own, by --guard-except. */
bool private_is_whole(const struct private_state *state);
int32_t private_prepare(struct private_state *state);
void private_finish(struct private_state *state);
