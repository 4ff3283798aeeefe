/* An editor announces itself in a file PORT.lock, in a folder that the agent's preset names. The
 * sandbox gets a copy of one such file, and that port of the host's loopback. */
#include <signal.h>
#include <sys/stat.h>

#include "helpers/sdk.h"

struct editor {
    uint16_t port;
    struct json *lock;
    size_t closeness; /* the length of its folder that holds the project */
    time_t started;
};

static size_t closeness(hutch *h, const struct json *lock)
{
    size_t longest = 0;
    for (const char *const *folder =
             json_strings(hutch_arena(h), json_get(lock, "workspaceFolders"));
         *folder; folder++) {
        const char *real = **folder == '/' ? path_real(hutch_arena(h), *folder) : NULL;
        if (real && path_within(hutch_fact(h, "project"), real) && strlen(real) > longest)
            longest = strlen(real);
    }
    return longest;
}

/* The port of an editor that has ended may be another program's by now. */
static bool is_running(const struct json *lock)
{
    const struct json *pid = json_get(lock, "pid");
    uint64_t number = 0;
    return pid && pid->text && text_number(pid->text, INT32_MAX, &number) && number > 1 &&
           kill((pid_t)number, 0) == 0;
}

static struct editor read_editor(hutch *h, const char *folder, const char *name)
{
    struct arena *arena = hutch_arena(h);
    const char *path = path_join(arena, folder, name);
    const char *text = text_ends(name, ".lock") ? hutch_read(h, path) : NULL;
    struct json *lock =
        text ? json_parse(arena, text, strlen(text), &(struct json_error){0}) : NULL;
    uint64_t port = 0;
    struct stat status;
    if (!is_running(lock) || stat(path, &status) < 0 ||
        !text_number(arena_copy(arena, name, strcspn(name, ".")), UINT16_MAX, &port) || !port)
        return (struct editor){0};
    return (struct editor){(uint16_t)port, lock, closeness(h, lock), status.st_mtime};
}

/* The editor whose terminal this is, or else the closest, or else the newest. */
static struct editor find_editor(hutch *h, const char *folder, const char *own_port)
{
    struct strings names = {0};
    struct editor best = {0};
    folder_list(hutch_arena(h), folder, &names);
    for (size_t i = 0; i < names.count; i++) {
        struct editor editor = read_editor(h, folder, names.items[i]);
        if (editor.closeness && text_equal(own_port, hutch_format(h, "%u", editor.port)))
            return editor;
        if (editor.closeness > best.closeness ||
            (editor.closeness && editor.closeness == best.closeness &&
             editor.started > best.started))
            best = editor;
    }
    return best;
}

static int32_t plan(hutch *h)
{
    const char *folder = *hutch_facts(h, "ide-locks"), *variable = *hutch_facts(h, "ide-variable");
    if (!folder || !variable)
        return hutch_missing(h, "ide", "this command's preset names no link to an editor");
    /* A lock decides which port opens, so it must not be the sandbox's own work. */
    if (path_within(path_real(hutch_arena(h), folder), hutch_fact(h, "project")))
        return hutch_missing(h, "ide", "%s is in the project", folder);
    struct editor editor = find_editor(h, folder, hutch_getenv(variable));
    if (!editor.port)
        return hutch_missing(h, "ide", "no running editor with the agent's extension has %s open",
                             hutch_fact(h, "project"));

    /* The agent removes a lock whose process it cannot see. */
    json_get(editor.lock, "pid")->text = "1";
    json_get(editor.lock, "pid")->length = 1;
    auto_buffer struct buffer text = {0};
    json_write(&text, editor.lock, 0);
    hutch_tmpfs(h, folder);
    hutch_text_file(h, hutch_format(h, "%s/%u.lock", folder, editor.port), text.bytes, HUTCH_WRITE);
    hutch_setenv(h, variable, hutch_format(h, "%u", editor.port), 0);
    return hutch_forward(h, editor.port, editor.port);
}

HUTCH_PLUGIN(.plan = plan)
