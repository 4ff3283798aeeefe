#include "caches.h"

#include <fcntl.h>

#include "route.h"

enum { CACHE_NAME_MAX = 200 };

/* Spells the project's whole path, since a hash could be made to collide, and so that no project's
 * folder lies in another's. Where the name would be too long, it goes on below one ending in "=".
 */
static const char *cache_folder(hutch *h)
{
    auto_buffer struct buffer path = {0};
    buffer_printf(&path, "%s/", hutch_fact(h, "cache"));
    size_t name_start = path.size;
    for (const char *at = hutch_fact(h, "project") + 1; *at; at++) {
        if (path.size - name_start > CACHE_NAME_MAX) {
            buffer_add_text(&path, "=/");
            name_start = path.size;
        }
        if (strchr("%+=", *at) || (*at == '.' && path.size == name_start))
            buffer_printf(&path, "%%%02X", (unsigned)*at);
        else
            buffer_add(&path, *at == '/' ? "+" : at, 1);
    }
    return arena_copy(hutch_arena(h), path.bytes, path.size);
}

/* Where the sandbox can write the folder of all caches, it could swap one for a link. */
static bool is_safe(hutch *h)
{
    return hutch_access(h, hutch_fact(h, "cache")) <= HUTCH_READABLE;
}

static void bind_private(hutch *h, const char *folder, const char *target)
{
    if (hutch_bind(h, folder, target, HUTCH_WRITE | HUTCH_CREATE | HUTCH_OPTIONAL) == 0)
        hutch_share(h, "guard-private", folder);
}

void caches_plan(hutch *h)
{
    if (is_safe(h))
        bind_private(h, cache_folder(h), hutch_path(h, "~/.cache"));
}

const char *caches_in_use(hutch *h)
{
    const char *folder = cache_folder(h);
    return hutch_access(h, folder) >= HUTCH_COPY && is_safe(h) ? folder : NULL;
}

/* It lies beside the project's cache, and not in it, where the sandbox could swap it too. */
const char *caches_folder_for(hutch *h, const char *kind, const char *path)
{
    return is_safe(h)
               ? hutch_format(h, "%s=%s-%016jx", cache_folder(h), kind, (uintmax_t)text_hash(path))
               : NULL;
}

void caches_plan_folder(hutch *h, const char *path)
{
    if (route_holds_home(h, path) || path_within(hutch_fact(h, "project"), path) ||
        path_within(path, hutch_path(h, "~/.cache")) || hutch_steered(h, path))
        return;
    const char *folder = caches_folder_for(h, "store", path);
    if (folder)
        bind_private(h, folder, path);
}

/* Files can be linked only within one mount. 0 if the path does not exist. */
static uint64_t mount_of(const char *path)
{
    struct statx status;
    return statx(AT_FDCWD, path, 0, STATX_MNT_ID, &status) == 0 ? status.stx_mnt_id + 1 : 0;
}

/* The highest folder that the user can write, of those that hold the project on its own mount. */
static const char *top_folder(hutch *h, uint64_t mount)
{
    const char *top = hutch_fact(h, "project");
    for (const char *folder = top; !text_equal(folder, "/");) {
        folder = path_parent(hutch_arena(h), folder);
        if (mount_of(folder) == mount && access(folder, W_OK) == 0)
            top = folder;
    }
    return top;
}

static const char *usual_store(hutch *h, const struct toolchain *toolchain,
                               const struct json *store)
{
    const char *usual = table_first(h, toolchain, json_get(store, "usual"));
    const char *elsewhere = json_string(json_get(store, "elsewhere"));
    if (!usual || usual[0] != '/' || !elsewhere)
        return usual;
    uint64_t project = mount_of(hutch_fact(h, "project")), mount = 0;
    for (const char *folder = usual; project && !(mount = mount_of(folder));)
        folder = path_parent(hutch_arena(h), folder);
    return mount == project ? usual : path_join(hutch_arena(h), top_folder(h, project), elsewhere);
}

const char *caches_plan_store(hutch *h, const struct toolchain *toolchain, const char *setting)
{
    const struct json *store = json_get(toolchain->entry, "store");
    const char *path = table_first(h, toolchain, json_get(store, "chosen"));
    path = path ? path : setting;
    path = path ? path : usual_store(h, toolchain, store);
    if (!path)
        return NULL;
    path = hutch_path(h, path);
    caches_plan_folder(h, path);
    /* The tool on the host spells the home folder as HOME does. */
    const char *below = path_within(path, hutch_fact(h, "home")), *home = hutch_getenv("HOME");
    return below && home ? path_join(hutch_arena(h), home, below) : path;
}
