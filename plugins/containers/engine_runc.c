/* Stands before runc on the engine's PATH, and fits each container's settings to the sandbox. */
#include <limits.h>
#include <mntent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "engine.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/json.h"
#include "helpers/path.h"

#define OVERRIDE "CAP_DAC_OVERRIDE"
/* The run's CA, where there is one. In a container's /dev, it leaves no trace in a built image. */
#define AUTHORITY "/run/hutch-secret"
#define AUTHORITY_SHOWN "/dev/.hutch-ca"
/* A private file, such as git's config, is a link into a folder in here, mounted over the file. */
#define COPIES "/run/hutch-copies"

enum { CONFIG_MAX = 16 << 20 };

static struct json *load(struct arena *arena, const char *path)
{
    char *text = NULL;
    size_t size = 0;
    return file_read(arena, path, 0, CONFIG_MAX, &text, &size) < 0
               ? NULL
               : json_parse(arena, text, size, &(struct json_error){0});
}

static int save(const char *path, const struct json *value)
{
    auto_buffer struct buffer text = {0};
    json_write(&text, value, 0);
    return file_replace(path, text.bytes, text.size, 0600);
}

static void set_text(struct json *value, const char *text)
{
    value->text = text;
    value->length = strlen(text);
    value->spelling = NULL;
}

/* Adds to the list of that name, which is made if need be. */
static void add_item(struct arena *arena, struct json *object, const char *key, struct json *item)
{
    struct json *list = json_get(object, key);
    if (!list) {
        list = arena_alloc(arena, sizeof *list);
        *list = (struct json){.key = key, .next = object->first};
        object->first = list;
    }
    list->type = JSON_ARRAY;
    list->text = NULL;
    struct json **end = &list->first;
    while (*end)
        end = &(*end)->next;
    *end = item;
}

static void add_word(struct arena *arena, struct json *object, const char *key, const char *word)
{
    struct json *item = arena_alloc(arena, sizeof *item);
    *item = (struct json){JSON_STRING};
    set_text(item, word);
    add_item(arena, object, key, item);
}

static uint64_t number_of(const struct json *value)
{
    uint64_t number = 0;
    if (value && value->type == JSON_NUMBER)
        text_number(value->text, UINT64_MAX, &number);
    return number;
}

/* runc remounts a bind with just the flags that it is given, and the sandbox's are locked. */
static void repeat_flags(struct arena *arena, struct json *mount)
{
    static const struct {
        unsigned long flag;
        const char *word;
    } flags[] = {
        {ST_RDONLY, "ro"}, {ST_NOSUID, "nosuid"}, {ST_NODEV, "nodev"}, {ST_NOEXEC, "noexec"}};
    const char *source = json_string(json_get(mount, "source"));
    struct statvfs status;
    if (!source || statvfs(source, &status) < 0)
        return;
    for (size_t i = 0; i < COUNT(flags); i++)
        if (status.f_flag & flags[i].flag)
            add_word(arena, mount, "options", flags[i].word);
}

/* Docker makes mounts private, and a mask that the host puts back would then miss them. A
 * privileged container asks for a writable /sys, which the kernel refuses. */
static void fit_mounts(struct arena *arena, const struct json *config)
{
    JSON_EACH (mount, json_get(config, "mounts")) {
        JSON_EACH (option, json_get(mount, "options"))
            if (text_equal(json_string(option), "rprivate"))
                set_text(option, "rslave");
        const char *type = json_string(json_get(mount, "type"));
        if (text_equal(type, "sysfs") || text_equal(type, "cgroup"))
            add_word(arena, mount, "options", "ro");
        else if (text_equal(type, "bind"))
            repeat_flags(arena, mount);
    }
}

/* Compose files ask for limits that only root could raise, as in `memlock: -1`. */
static void fit_limits(struct arena *arena, const struct json *process)
{
    static const struct {
        const char *name;
        int resource;
    } limits[] = {
        {"RLIMIT_CORE", RLIMIT_CORE},     {"RLIMIT_MEMLOCK", RLIMIT_MEMLOCK},
        {"RLIMIT_NOFILE", RLIMIT_NOFILE}, {"RLIMIT_NPROC", RLIMIT_NPROC},
        {"RLIMIT_RTPRIO", RLIMIT_RTPRIO}, {"RLIMIT_STACK", RLIMIT_STACK},
    };
    JSON_EACH (limit, json_get(process, "rlimits")) {
        struct rlimit own = {.rlim_max = RLIM_INFINITY};
        for (size_t i = 0; i < COUNT(limits); i++)
            if (text_equal(json_string(json_get(limit, "type")), limits[i].name))
                getrlimit(limits[i].resource, &own);
        JSON_EACH (bound, limit)
            if (number_of(bound) > own.rlim_max)
                set_text(bound, arena_printf(arena, "%ju", (uintmax_t)own.rlim_max));
    }
}

/* The first line of the map is "0 UID 1". */
static bool is_users_own(struct arena *arena, uint64_t uid)
{
    char *map = NULL;
    file_read(arena, "/proc/self/uid_map", 0, CONFIG_MAX, &map, NULL);
    struct strings words = text_split(arena, map, " ");
    uint64_t own = 0;
    return words.count > 1 && text_number(words.items[1], UINT32_MAX, &own) && uid == own;
}

static bool shows_users_files(const struct json *config)
{
    JSON_EACH (mount, json_get(config, "mounts")) {
        const char *source = json_string(json_get(mount, "source"));
        struct stat status;
        if (text_equal(json_string(json_get(mount, "type")), "bind") && source &&
            !path_within(source, INSIDE) && !text_equal(source, AUTHORITY) &&
            stat(source, &status) == 0 && status.st_uid == 0)
            return true;
    }
    return false;
}

/* `--user $(id -u)` and dev containers expect that uid to write the user's files, which here are
 * root's. It gets the part of root's rights that this takes, unless the container has dropped it.
 */
static void fit_user(struct arena *arena, const struct json *config, const struct json *process)
{
    struct json *sets = json_get(process, "capabilities");
    if (list_has(json_strings(arena, json_get(sets, "bounding")), OVERRIDE) &&
        is_users_own(arena, number_of(json_get(json_get(process, "user"), "uid"))) &&
        shows_users_files(config))
        for (const char *const *set = LIST("permitted", "effective", "inheritable", "ambient");
             *set; set++)
            add_word(arena, sets, *set, OVERRIDE);
}

static void add_bind(struct arena *arena, struct json *config, const char *source,
                     const char *destination, bool writable)
{
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, "{\"type\": \"bind\", \"source\": ");
    buffer_add_json(&text, source);
    buffer_add_text(&text, ", \"destination\": ");
    buffer_add_json(&text, destination);
    buffer_printf(&text, ", \"options\": [\"rbind\", \"%s\"]}", writable ? "rw" : "ro");
    add_item(
        arena, config, "mounts",
        json_parse(arena, arena_strdup(arena, text.bytes), text.size, &(struct json_error){0}));
}

/* A container that mounts the link gets its folder too, with the same rights, unless it has a mount
 * of its own in that place. */
static void show_copy(struct arena *arena, struct json *config, const char *link,
                      const char *folder)
{
    bool shown = false, writable = false;
    JSON_EACH (mount, json_get(config, "mounts")) {
        const char *source = json_string(json_get(mount, "source"));
        const char *destination = json_string(json_get(mount, "destination"));
        if (!text_equal(json_string(json_get(mount, "type")), "bind") || !source || !destination)
            continue;
        if (path_within(folder, destination))
            return;
        source = path_real(arena, source);
        if (!source || !path_within(link, source))
            continue;
        shown = true;
        writable |= !list_has(json_strings(arena, json_get(mount, "options")), "ro");
    }
    /* For the container's other users, the file's own mode decides. */
    if (shown && chmod(folder, 0755) == 0)
        add_bind(arena, config, folder, folder, writable);
}

static void show_copies(struct arena *arena, struct json *config)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    struct mntent mount;
    char line[4 * PATH_MAX];
    while (table && getmntent_r(table, &mount, line, sizeof line)) {
        char copy[PATH_MAX] = "";
        if (readlink(mount.mnt_dir, copy, sizeof copy - 1) > 0 && text_after(copy, COPIES "/"))
            show_copy(arena, config, mount.mnt_dir, path_parent(arena, copy));
    }
    if (table)
        endmntent(table);
}

/* Repeats the sandbox's variables that name it, unless the container has its own. */
static void name_authority(struct arena *arena, struct json *process)
{
    const char *const *own = json_strings(arena, json_get(process, "env"));
    for (char **entry = environ; *entry; entry++) {
        const char *start = arena_printf(arena, "%.*s=", (int)strcspn(*entry, "="), *entry);
        const char *file = text_after(text_after(*entry, start), AUTHORITY "/");
        const char *const *same = own;
        while (*same && !text_after(*same, start))
            same++;
        if (file && !*same)
            add_word(arena, process, "env",
                     arena_printf(arena, "%s" AUTHORITY_SHOWN "/%s", start, file));
    }
}

static void fit_process(struct arena *arena, const struct json *config, struct json *process)
{
    fit_limits(arena, process);
    fit_user(arena, config, process);
    name_authority(arena, process);
}

static int fit_container(const char *bundle)
{
    auto_arena struct arena arena = {0};
    const char *path = path_join(&arena, bundle, "config.json");
    struct json *config = load(&arena, path);
    if (!json_get(config, "process"))
        return -1;
    if (path_exists(AUTHORITY))
        add_bind(&arena, config, AUTHORITY, AUTHORITY_SHOWN, false);
    show_copies(&arena, config);
    fit_mounts(&arena, config);
    fit_process(&arena, config, json_get(config, "process"));
    return save(path, config);
}

/* For `docker exec`, runc is started in the container's bundle. */
static int fit_exec(const char *path)
{
    auto_arena struct arena arena = {0};
    struct json *process = load(&arena, path);
    if (!process)
        return -1;
    fit_process(&arena, load(&arena, "config.json"), process);
    return save(path, process);
}

int runc_main(char **words)
{
    for (char **word = words; word[0] && word[1]; word++) {
        if ((text_equal(*word, "--bundle") && fit_container(word[1]) < 0) ||
            (text_equal(*word, "--process") && fit_exec(word[1]) < 0)) {
            fprintf(stderr, "hutch: the settings in %s cannot be changed\n", word[1]);
            return 1;
        }
    }
    const char *rest = text_after(getenv("PATH"), INSIDE_BIN ":");
    if (rest && setenv("PATH", rest, 1) == 0)
        execvp("runc", words);
    perror("hutch: run runc");
    return 1;
}
