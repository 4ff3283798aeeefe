/* A host that has every option and prints nothing: all that translating a file needs. */
#pragma once

#include "common/toml/toml_tree.h"
#include "layer.h"

static const char *const *any_option(hutch *h, const char *name)
{
    static const char *const unset[] = {NULL};
    (void)h, (void)name;
    return unset;
}

static const char *any_fact(hutch *h, const char *name)
{
    (void)h;
    return text_equal(name, "home") ? "/nowhere" : "/nowhere/project";
}

static void no_report(hutch *h, uint32_t level, const char *text)
{
    (void)h, (void)level, (void)text;
}

/* The policy's text, or NULL if the file is refused. */
static const char *translated(struct arena *arena, const char *text, size_t size, bool is_project)
{
    static const struct hutch_host host = {
        .option = any_option, .fact = any_fact, .report = no_report};
    hutch h = {.host = &host, .helpers = arena};
    struct json_error error;
    struct layer layer = {".ai-jail", is_project, toml_tree(arena, text, size, &error)};
    const char *policy = NULL;
    return layer.root && layer_translate(&h, &layer, &policy) == 0 ? policy : NULL;
}
