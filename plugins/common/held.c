#include "held.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>

#include "tree.h"

enum { VERSION = 1, RECORD_MAX = 16 << 20, ACCEPTED_MAX = 16 };

static const char *const kinds[] = {"withheld", "private", "json-keys", "git-keys", "rescued"};
static const char *const verdicts[] = {"pending", "accepted", "discarded"};

const char *held_kind_name(enum held_kind kind)
{
    return kinds[kind];
}

struct held held_open(hutch *h, const char *owner)
{
    struct arena *arena = hutch_arena(h);
    const char *root = path_join(arena, path_parent(arena, hutch_fact(h, "state")), "held");
    return (struct held){arena, root, hutch_fact(h, "project"), owner};
}

static const char *project_folder(const struct held *held)
{
    return arena_printf(held->arena, "%s/%016" PRIx64, held->root, text_hash(held->project));
}

/* Rows are named PATH-TIME, so those of one path are found without reading the others. */
static const char *name_prefix(const struct held *held, const char *path)
{
    return arena_printf(held->arena, "%016" PRIx64 "-", text_hash(path));
}

static int write_record(const struct held *held, const struct held_row *row, const char *folder)
{
    auto_buffer struct buffer out = {0};
    const char *copy = row->kind == HELD_PRIVATE ? row->content : NULL;
    const char *const texts[][2] = {
        {"kind", kinds[row->kind]},
        {"verdict", verdicts[row->verdict]},
        {"owner", row->owner},
        {"project", row->project},
        {"path", row->path},
        {"reason", row->reason},
        {"copy", copy},
    };
    buffer_printf(&out, "{\"version\":%d,\n\"time\":%" PRId64, VERSION, row->time);
    for (size_t i = 0; i < COUNT(texts); i++) {
        buffer_printf(&out, ",\n\"%s\":", texts[i][0]);
        buffer_add_json(&out, texts[i][1]);
    }
    buffer_add_text(&out, ",\n\"guarded\":");
    buffer_add_json_list(&out, row->guarded ? row->guarded : LIST(NULL));
    buffer_add_text(&out, "}\n");
    return file_replace(path_join(held->arena, folder, "row.json"), out.bytes, out.size, 0600);
}

static size_t index_of(const char *const *names, size_t count, const struct json *value)
{
    size_t i = 0;
    while (i < count && !text_equal(names[i], json_string(value)))
        i++;
    return i;
}

static bool read_record(struct arena *arena, const char *folder, struct held_row *row)
{
    char *text = NULL;
    size_t size = 0;
    if (file_read(arena, path_join(arena, folder, "row.json"), 0, RECORD_MAX, &text, &size) < 0)
        return false;
    const struct json *root = json_parse(arena, text, size, &(struct json_error){0});
    const struct json *version = json_get(root, "version"), *time = json_get(root, "time");
    size_t kind = index_of(kinds, COUNT(kinds), json_get(root, "kind"));
    size_t verdict = index_of(verdicts, COUNT(verdicts), json_get(root, "verdict"));
    uint64_t number = 0, seconds = 0;
    if (!version || !text_number(version->text, VERSION, &number) || !time ||
        !text_number(time->text, INT64_MAX, &seconds) || kind == COUNT(kinds) ||
        verdict == COUNT(verdicts))
        return false;
    *row = (struct held_row){
        .kind = (enum held_kind)kind,
        .path = json_string(json_get(root, "path")),
        .reason = json_string(json_get(root, "reason")),
        .guarded = json_strings(arena, json_get(root, "guarded")),
        .owner = json_string(json_get(root, "owner")),
        .project = json_string(json_get(root, "project")),
        .folder = folder,
        .content = kind == HELD_PRIVATE ? json_string(json_get(root, "copy"))
                                        : path_join(arena, folder, "content"),
        .time = (int64_t)seconds,
        .verdict = (enum held_verdict)verdict,
    };
    return text_after(row->path, "/") && text_after(row->content, "/") && row->project;
}

static int by_age(const void *a, const void *b)
{
    return strcmp(strrchr(((const struct held_row *)a)->folder, '-'),
                  strrchr(((const struct held_row *)b)->folder, '-'));
}

/* Adds the owner's rows in a project's folder: those of one path, or with NULL all. */
static int add_rows(const struct held *held, const char *folder, const char *path,
                    struct held_rows *rows)
{
    struct strings names = {0};
    int result = folder_list(held->arena, folder, &names);
    const char *prefix = path ? name_prefix(held, path) : "";
    for (size_t i = 0; i < names.count; i++) {
        struct held_row row;
        const char *name = names.items[i];
        if (*name != '.' && strchr(name, '-') && text_after(name, prefix) &&
            read_record(held->arena, path_join(held->arena, folder, name), &row) &&
            (!held->owner || text_equal(held->owner, row.owner)) &&
            (!path || text_equal(path, row.path)))
            *ARENA_PUSH(held->arena, rows->items, rows->count) = row;
    }
    if (rows->count > 1)
        qsort(rows->items, rows->count, sizeof *rows->items, by_age);
    return result == -ENOENT ? 0 : result;
}

int held_list(const struct held *held, struct held_rows *rows)
{
    *rows = (struct held_rows){0};
    return add_rows(held, project_folder(held), NULL, rows);
}

int held_list_all(const struct held *held, struct held_rows *rows)
{
    struct strings names = {0};
    *rows = (struct held_rows){0};
    int result = folder_list(held->arena, held->root, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        result = add_rows(held, path_join(held->arena, held->root, names.items[i]), NULL, rows);
    return result == -ENOENT ? 0 : result;
}

static struct held_rows rows_of(const struct held *held, const char *path)
{
    struct held_rows rows = {0};
    add_rows(held, project_folder(held), path, &rows);
    return rows;
}

int held_remove(const struct held *held, const struct held_row *row)
{
    /* Without its record, a half-removed row is no row. */
    if (unlink(path_join(held->arena, row->folder, "row.json")) < 0 && errno != ENOENT)
        return -errno;
    return tree_remove(AT_FDCWD, row->folder);
}

static bool keeps_versions(enum held_kind kind)
{
    return kind == HELD_WITHHELD || kind == HELD_RESCUED;
}

int held_forget(const struct held *held, const char *path)
{
    struct held_rows rows = rows_of(held, path);
    int result = 0;
    for (size_t i = 0; result == 0 && i < rows.count; i++)
        if (rows.items[i].verdict == HELD_PENDING && !keeps_versions(rows.items[i].kind))
            result = held_remove(held, &rows.items[i]);
    return result;
}

static void remove_outdated(const struct held *held, const struct held_row *row)
{
    struct held_rows rows = rows_of(held, row->path);
    size_t accepted = 0;
    for (size_t i = rows.count; i-- > 0;) {
        const struct held_row *old = &rows.items[i];
        if (old->kind != row->kind || by_age(old, row) >= 0)
            continue;
        if (!keeps_versions(old->kind) ||
            (old->verdict == HELD_ACCEPTED && ++accepted >= ACCEPTED_MAX) ||
            (old->verdict == row->verdict && tree_equal(old->content, row->content)))
            held_remove(held, old);
    }
}

/* Makes the row's folder. It counts once `finish_row` has put the record in it. */
static int begin_row(const struct held *held, struct held_row *row, enum held_verdict verdict)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    row->owner = held->owner;
    row->project = held->project;
    row->time = now.tv_sec;
    row->verdict = verdict;
    row->folder = arena_printf(held->arena, "%s/%s%012lld%09ld", project_folder(held),
                               name_prefix(held, row->path), (long long)now.tv_sec, now.tv_nsec);
    row->content = path_join(held->arena, row->folder, "content");
    return folder_make(row->folder);
}

static int sync_folder(const char *path)
{
    auto_close int fd = open(path, O_DIRECTORY | O_CLOEXEC);
    return fd < 0 || fsync(fd) < 0 ? -errno : 0;
}

static int finish_row(const struct held *held, const struct held_row *row, int result)
{
    if (result == 0 && row->base)
        result = file_replace(path_join(held->arena, row->folder, "base"), row->base,
                              row->base_size, 0600);
    if (result == 0)
        result = write_record(held, row, row->folder);
    if (result == 0)
        result = sync_folder(row->folder);
    if (result == 0)
        result = sync_folder(project_folder(held));
    if (result == 0)
        remove_outdated(held, row);
    else
        held_remove(held, row);
    return result;
}

/* A folder's files are too many to wait for one by one. */
static int sync_content(const struct held_row *row)
{
    struct stat status;
    auto_close int fd = open(row->content, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0)
        return errno == ELOOP ? 0 : -errno;
    return fstat(fd, &status) < 0 || (S_ISDIR(status.st_mode) ? syncfs : fsync)(fd) < 0 ? -errno
                                                                                        : 0;
}

int held_save(const struct held *held, struct held_row *row, int folder, const char *name)
{
    struct stat status;
    bool absent = fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) < 0 && errno == ENOENT;
    uint64_t room = row->limit ? row->limit : UINT64_MAX;
    int result = begin_row(held, row, HELD_PENDING);
    if (result == 0 && !absent)
        result = tree_copy(folder, name, AT_FDCWD, row->content, &room);
    if (result == 0 && !absent)
        result = sync_content(row);
    return finish_row(held, row, result);
}

static int save_bytes(const struct held *held, struct held_row *row, enum held_verdict verdict,
                      const void *bytes, size_t size, mode_t mode)
{
    int result = begin_row(held, row, verdict);
    if (result == 0)
        result = file_replace(row->content, bytes, size, (mode & ACCESSPERMS) | S_IRUSR);
    return finish_row(held, row, result);
}

int held_save_bytes(const struct held *held, struct held_row *row, const void *bytes, size_t size,
                    mode_t mode)
{
    return save_bytes(held, row, HELD_PENDING, bytes, size, mode);
}

int held_refer(const struct held *held, struct held_row *row, const char *copy)
{
    struct held_rows rows = rows_of(held, row->path);
    for (const struct held_row *old = rows.items; old && old < rows.items + rows.count; old++)
        if (old->kind == HELD_PRIVATE && old->verdict == HELD_PENDING &&
            text_equal(old->content, copy)) {
            *row = *old;
            return 0;
        }
    row->kind = HELD_PRIVATE;
    int result = begin_row(held, row, HELD_PENDING);
    row->content = copy;
    return finish_row(held, row, result);
}

static bool has_text(struct arena *arena, const char *path, const void *bytes, size_t size)
{
    char *text = tree_link(arena, AT_FDCWD, path);
    size_t length = text ? strlen(text) : 0;
    return (text || file_read(arena, path, O_NOFOLLOW, size, &text, &length) == 0) &&
           length == size && (size == 0 || memcmp(text, bytes, size) == 0);
}

bool held_has_base(const struct held_row *row)
{
    auto_arena struct arena scratch = {0};
    char *base = NULL;
    size_t size = 0;
    return file_read(&scratch, path_join(&scratch, row->folder, "base"), 0, SIZE_MAX, &base,
                     &size) == 0 &&
           has_text(&scratch, row->path, base, size);
}

bool held_accepted(const struct held *held, const char *path, const void *bytes, size_t size)
{
    struct held everyone = *held;
    everyone.owner = NULL;
    struct held_rows rows = rows_of(&everyone, path);
    for (size_t i = 0; i < rows.count; i++)
        if (rows.items[i].kind == HELD_WITHHELD && rows.items[i].verdict == HELD_ACCEPTED &&
            has_text(held->arena, rows.items[i].content, bytes, size))
            return true;
    return false;
}

int held_accept(const struct held *held, const char *path, const void *bytes, size_t size)
{
    struct held_row row = {.kind = HELD_WITHHELD, .path = path};
    return save_bytes(held, &row, HELD_ACCEPTED, bytes, size, 0600);
}

int held_decide(const struct held *held, struct held_row *row, enum held_verdict verdict)
{
    if ((row->kind == HELD_RESCUED && verdict != HELD_PENDING) ||
        (row->kind == HELD_WITHHELD && verdict == HELD_DISCARDED))
        return held_remove(held, row);
    row->verdict = verdict;
    return write_record(held, row, row->folder);
}
