#include "common/parse.h"

#include <dlfcn.h>

typedef struct json *reader(struct arena *arena, const char *text, size_t size,
                            struct json_error *error);

struct json *parse_text(hutch *h, const char *format, const char *text, size_t size,
                        struct json_error *error)
{
    const char *plugins = path_parent(hutch_arena(h), hutch_fact(h, "data"));
    /* It is never closed, as trees and errors point into it. */
    void *module = dlopen(hutch_format(h, "%s/common/%s.so", plugins, format), RTLD_LAZY);
    reader *parse = module ? (reader *)dlsym(module, hutch_format(h, "%s_tree", format)) : NULL;
    if (parse)
        return parse(hutch_arena(h), text, size, error);
    *error = (struct json_error){{0}, hutch_format(h, "load the %s reader: %s", format, dlerror())};
    return NULL;
}
