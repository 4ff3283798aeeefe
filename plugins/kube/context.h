/* One context of the merged kubeconfig files, cut loose from the host's other files. */
#pragma once

#include "helpers/login.h"

struct context {
    const char *name;
    struct json *context, *cluster, *user; /* as the sandbox gets them */
    const char *cluster_name, *user_name;
    const struct json *exec;        /* the user's credential program, or NULL */
    const char *exec_folder;        /* of the file that names it */
    const struct json *exec_config; /* the cluster's extension for that program, or NULL */
};

/* `wanted` is a context's name, or NULL for the current one. Returns NULL or the problem. */
const char *context_load(hutch *h, const char *wanted, struct context *context);
/* A kubeconfig that holds it alone. */
void context_write(const struct context *context, struct buffer *out);

/* A member's text, unless it is null or empty. */
const char *field(const struct json *object, const char *key);
/* Whether a member is one of YAML 1.1's words for true. */
bool field_true(const struct json *object, const char *key);
