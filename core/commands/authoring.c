/* `hutch plugins new` and `hutch plugins check`. */
#include <ctype.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "commands/commands.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "loader/grants.h"
#include "loader/manifest.h"
#include "loader/plugins.h"

static char *fill_in(struct arena *arena, const char *text, const char *name)
{
    auto_buffer struct buffer out = {0};
    while (*text) {
        bool upper = text_after(text, "@NAME@");
        if (!upper && !text_after(text, "@name@")) {
            buffer_add(&out, text++, 1);
            continue;
        }
        for (const char *at = name; *at; at++)
            buffer_printf(&out, "%c",
                          !upper       ? *at
                          : *at == '-' ? '_'
                                       : toupper((unsigned char)*at));
        text += strlen("@name@");
    }
    return arena_strdup(arena, buffer_text(&out));
}

static int write_new(const char *path, const char *text, mode_t mode)
{
    auto_close int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    int result = fd < 0 ? -errno : file_write_all(fd, text, strlen(text));
    return result < 0 ? fail_with(-result, "write %s", path) : 0;
}

static int write_manifest(const struct plan *plan, const char *name)
{
    static const char manifest[] =
        "{\n  \"name\": \"@name@\",\n  \"abi\": 1,\n  \"summary\": \"Lets programs inside use "
        "@name@\",\n"
        "  \"risk\": \"Say in one sentence what can go wrong.\",\n"
        "  \"options\": [{ \"name\": \"@name@\", \"type\": \"switch\", \"tightens\": \"off\", "
        "\"help\": \"allow @name@\" }],\n"
        "  // Keys of a policy, such as \"map\", \"rw-map\", \"allow-host\" and \"secret\".\n"
        "  \"grants\": { \"env\": [\"@NAME@_ENABLED=1\"] }\n}\n";
    const char *path = arena_printf(plan->arena, "%s.json", name);
    if (write_new(path, fill_in(plan->arena, manifest, name), 0666) < 0)
        return FAILED;
    say("wrote %s; to use it, copy it into %s", path, plan->places->user_plugins);
    return 0;
}

static int copy_template(struct arena *arena, const char *from, const char *to, const char *name)
{
    struct stat status;
    if (stat(from, &status) < 0)
        return fail_with(errno, "read %s, which comes with hutch's development files", from);
    if (S_ISDIR(status.st_mode)) {
        struct strings names = {0};
        int result = mkdir(to, 0777) < 0 ? -errno : folder_list(arena, from, &names);
        if (result < 0)
            return fail_with(-result, "make %s", to);
        for (size_t i = 0; i < names.count && result == 0; i++)
            result =
                copy_template(arena, path_join(arena, from, names.items[i]),
                              path_join(arena, to, fill_in(arena, names.items[i], name)), name);
        return result;
    }
    struct document file;
    if (document_read(arena, from, 0, &file) < 0)
        return FAILED;
    return write_new(to, fill_in(arena, file.text, name), status.st_mode & 0777);
}

int command_plugins_new(const struct loader *loader, const char *name)
{
    struct arena *arena = loader->plan->arena;
    if (!manifest_name_is_valid(name))
        return fail("\"%s\" cannot name a plugin: use lower-case letters, digits and -", name);
    if (settings_find(loader->settings, name) || catalog_find(&loader->catalog, name))
        return fail("an option or a plugin is named \"%s\" already", name);
    if (settings_on(loader->settings, "manifest-only"))
        return write_manifest(loader->plan, name);
    const char *template =
        path_join(arena, path_parent(arena, loader->plan->places->system_plugins), "template");
    if (copy_template(arena, template, name, name) < 0)
        return FAILED;
    say("wrote %s/; build it with `meson setup build --prefix ~/.local && meson install -C build`",
        name);
    return 0;
}

/* What a manifest promises, and the hook that must then be there. */
static int check_hooks(const struct plugin *plugin)
{
    const struct json *manifest = plugin->manifest.root;
    if (json_get(manifest, "command") && !plugin->hooks.command)
        return fail("the manifest has \"command\", but there is no command hook");
    if (json_get(manifest, "translates") && !plugin->hooks.translate)
        return fail("the manifest has \"translates\", but there is no translate hook");
    return 0;
}

static int check(struct loader *loader, struct plugin *plugin)
{
    if (manifest_load(loader->plan->arena, plugin) < 0 ||
        plugin_declare(plugin, loader->settings) < 0 || grants_check(plugin) < 0)
        return FAILED;
    for (const char *const *name = plugin_list(loader->plan->arena, plugin, "needs"); *name; name++)
        if (!catalog_find(&loader->catalog, *name))
            say("it needs the plugin \"%s\", which is not installed here", *name);
    return plugin_load(plugin) < 0 ? FAILED : check_hooks(plugin);
}

int command_plugins_check(struct loader *loader, const char *path)
{
    struct arena *arena = loader->plan->arena;
    path = path_expand(arena, path, loader->plan->places->home, loader->plan->places->project);
    const char *file = path_name(path);
    struct plugin plugin = {.name = arena_copy(arena, file, strcspn(file, ".")),
                            .folder = path_parent(arena, path),
                            .loader = loader};
    plugin.system =
        text_equal(path_real(arena, plugin.folder), loader->plan->places->system_plugins);
    plugin.denied = ceiling_on_plugin(loader->plan->ceiling, plugin.name, plugin.system);

    /* In a child, since loading a broken object may crash. */
    pid_t child = fork();
    if (child == 0)
        _exit(check(loader, &plugin) < 0);
    int status = 0;
    if (child < 0 || waitpid(child, &status, 0) < 0)
        return fail_with(errno, "check %s", path);
    if (WIFSIGNALED(status))
        say("loading %s ends with: %s", path, strsignal(WTERMSIG(status)));
    auto_buffer struct buffer out = {0};
    if (status == 0)
        add_line(&out, "%s: ok", plugin.name);
    return print_buffer(&out) < 0 ? FAILED : status != 0;
}
