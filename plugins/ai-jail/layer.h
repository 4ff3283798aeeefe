/* One ai-jail file as a hutch policy. */
#pragma once

#include "helpers/sdk.h"

struct layer {
    const char *path;
    bool is_project;
    const struct json *root;
};

/* Gives JSON whose keys and values are on the file's lines, or fails with the place. */
int32_t layer_translate(hutch *h, const struct layer *layer, const char **policy);
/* The real path of a map that names something in the project and does not move it; else NULL. */
const char *layer_project_path(hutch *h, const char *map);
