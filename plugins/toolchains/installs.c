#include "installs.h"

#include "caches.h"
#include "helpers/open.h"
#include "matches.h"

/* Then the user has mapped the tool's own place, or a layer lies over it. */
static bool can_install_as_usual(hutch *h, const struct toolchain *toolchain,
                                 const struct json *entry)
{
    for (const char *const *text = table_list(h, entry, "unless-writable"); *text; text++) {
        const char *path = table_expand(h, toolchain, *text);
        if (path && path[0] == '/' && hutch_access(h, path) >= HUTCH_COPY)
            return true;
    }
    return false;
}

void installs_plan(hutch *h, const struct toolchain *toolchain, const struct npm *npm,
                   struct installs *installs)
{
    struct arena *arena = hutch_arena(h);
    const struct json *entry = json_get(toolchain->entry, "installs");
    const char *folder = table_first(h, toolchain, json_get(entry, "folder"));
    if (!folder || folder[0] != '/' || strchr(folder, ':'))
        return;
    folder = path_clean(arena, folder);
    const char *below = path_within(folder, hutch_path(h, "~/.cache"));
    if (!below || !caches_in_use(h) || (!toolchain->packed && hutch_overruled(h, "env", "PATH")))
        return;
    /* Last, so that one run cannot replace the next one's commands. */
    hutch_setenv(h, "PATH", path_join(arena, folder, "bin"), HUTCH_LAST);
    if (can_install_as_usual(h, toolchain, entry))
        return;
    if (json_get(toolchain->entry, "ask-npm"))
        npm_plan_prefix(npm, folder);
    const char *base = table_first(h, toolchain, json_get(entry, "python-base"));
    if (base) {
        hutch_setenv(h, "PYTHONUSERBASE", folder, 0);
        installs->python_base = hutch_path(h, base);
        installs->python_folder = below;
    }
}

/* The sandbox shapes the cache, so no link in it is followed. */
static int make_below(hutch *h, const char *cache, const char *path)
{
    int folder = folder_make(cache) < 0 ? -1 : open(cache, O_PATH | O_DIRECTORY | O_CLOEXEC);
    struct strings names = text_split(hutch_arena(h), path, "/");
    for (size_t i = 0; i < names.count && folder >= 0; i++) {
        auto_close int parent = folder;
        mkdirat(parent, names.items[i], 0700);
        folder = open_resolving(parent, names.items[i], O_PATH | O_DIRECTORY,
                                RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS);
    }
    return folder;
}

/* Python has one user base, so a .pth file in the new one adds the host's. It reads that file in
 * the locale's encoding, so the path is in hex. */
static void add_site(hutch *h, const struct installs *installs, const char *cache, const char *site)
{
    const char *path =
        hutch_format(h, "%s/%s", installs->python_folder, path_within(site, installs->python_base));
    const char *name = hutch_format(h, "host-%016jx.pth", (uintmax_t)text_hash(site));
    auto_close int folder = make_below(h, cache, path);
    auto_close int file =
        folder < 0 ? -1 : openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0 && folder >= 0 && errno == EEXIST)
        return;
    auto_buffer struct buffer line = {0};
    buffer_add_text(&line, "import os, site; site.addsitedir(os.fsdecode(bytes.fromhex('");
    for (const char *at = site; *at; at++)
        buffer_printf(&line, "%02x", (unsigned char)*at);
    buffer_add_text(&line, "')))\n");
    if (file >= 0 && file_write_all(file, line.bytes, line.size) == 0)
        return;
    hutch_say(h, HUTCH_WARNING,
              "Python inside will not find %s, as ~/.cache/%s cannot be written there; make room, "
              "or remove what is in its way",
              site, path);
    if (file >= 0)
        unlinkat(folder, name, 0);
}

void installs_prepare(hutch *h, const struct installs *installs)
{
    if (!installs->python_base)
        return;
    struct strings sites = matches_below(h, installs->python_base, "lib/python3*/site-packages");
    const char *cache = sites.count ? caches_in_use(h) : NULL;
    for (size_t i = 0; cache && i < sites.count; i++)
        add_site(h, installs, cache, sites.items[i]);
}
