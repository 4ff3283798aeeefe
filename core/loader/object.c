#include "loader/object.h"

#include <dlfcn.h>
#include <stdalign.h>
#include <string.h>
#include <sys/param.h>

#include "base/report.h"

enum { TABLE_SIZE_MAX = 4096 };

int object_open(const char *path, const struct hutch_host *calls, struct hutch_plugin *hooks)
{
    void *object = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!object)
        return fail("load the plugin %s: %s", path, dlerror());
    __typeof__(hutch_plugin_v1) *entry = dlsym(object, "hutch_plugin_v1");
    if (!entry)
        return fail("%s is no plugin of ABI %d: it lacks hutch_plugin_v1", path, HUTCH_ABI);
    const struct hutch_plugin *table = entry(calls);
    if (!table)
        return fail("the plugin %s needs a newer hutch", path);
    if (table->size < offsetof(struct hutch_plugin, translate) || table->size > TABLE_SIZE_MAX ||
        table->size % alignof(struct hutch_plugin) != 0)
        return fail("the plugin %s gives a table of impossible size (%u)", path, table->size);

    /* A hook that would never be called may be a restriction. */
    for (size_t i = sizeof *hooks; i < table->size; i++)
        if (((const char *)table)[i])
            return fail("the plugin %s sets a hook that only a newer hutch knows", path);
    *hooks = (struct hutch_plugin){0};
    memcpy(hooks, table, MIN(table->size, sizeof *hooks));
    return 0;
}
