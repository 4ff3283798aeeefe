#include "memory.h"

#include <fcntl.h>
#include <stdio.h>

/* The file is this line, then keys, stamps and values, each followed by a NUL. */
#define HEADER "hutch toolchains memory 1\n"

enum { RECORDS_MAX = 96, VALUE_MAX = 8 * 1024, FILE_MAX = 2 * 1024 * 1024 };

struct record {
    const char *key, *stamp, *value;
};

static const char *take_text(const char **at, const char *end)
{
    const char *text = *at, *stop = memchr(text, '\0', (size_t)(end - text));
    *at = stop ? stop + 1 : end;
    return stop ? text : NULL;
}

void memory_load(hutch *h, struct memory *memory)
{
    const char *path = path_join(hutch_arena(h), hutch_fact(h, "state"), "memory");
    *memory = (struct memory){h, path, hutch_fact(h, "run")};
    char *text = NULL;
    size_t size = 0;
    if (file_read(hutch_arena(h), path, 0, FILE_MAX, &text, &size) < 0)
        return;
    for (const char *at = text_after(text, HEADER), *end = text + size; at && at < end;) {
        const char *key = take_text(&at, end), *stamp = take_text(&at, end);
        const char *value = take_text(&at, end);
        if (value)
            *ARENA_PUSH(hutch_arena(h), memory->records, memory->count) =
                (struct record){key, stamp, value};
    }
}

const char *memory_get(const struct memory *memory, const char *key, const char *stamp)
{
    for (size_t i = 0; i < memory->count; i++)
        if (text_equal(memory->records[i].key, key))
            return text_equal(memory->records[i].stamp, stamp) ? memory->records[i].value : NULL;
    return NULL;
}

void memory_put(struct memory *memory, const char *key, const char *stamp, const char *value)
{
    if (strlen(value) > VALUE_MAX)
        return;
    for (size_t i = 0; i < memory->count; i++)
        if (text_equal(memory->records[i].key, key))
            memory->records[i].key = NULL;
    *ARENA_PUSH(hutch_arena(memory->h), memory->records, memory->count) =
        (struct record){key, stamp, value};
    memory->changed = true;
}

/* Unlike file_replace it does not wait for the disk: a torn file only loses its last records. */
static int write_file(const struct memory *memory, const struct buffer *text)
{
    auto_arena struct arena scratch = {0};
    const char *path = memory->path, *fresh = arena_printf(&scratch, "%s.%s", path, memory->run);
    int result = folder_make(path_parent(&scratch, path));
    if (result < 0)
        return result;
    auto_close int fd = open(fresh, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    result = fd < 0 ? -errno : file_write_all(fd, text->bytes, text->size);
    if (result == 0 && rename(fresh, path) < 0)
        result = -errno;
    if (result < 0)
        unlink(fresh);
    return result;
}

void memory_save(struct memory *memory)
{
    if (!memory->changed)
        return;
    memory->changed = false;
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, HEADER);
    size_t first = memory->count > RECORDS_MAX ? memory->count - RECORDS_MAX : 0;
    for (size_t i = first; i < memory->count; i++) {
        const struct record *record = &memory->records[i];
        for (const char *const *part = LIST(record->key, record->stamp, record->value); *part;
             part++)
            buffer_add(&text, *part, strlen(*part) + 1);
    }
    int result = write_file(memory, &text);
    if (result < 0)
        hutch_say(memory->h, HUTCH_DETAIL, "save %s: %s", memory->path, strerror(-result));
}

const char *stamp_of_status(hutch *h, const struct stat *status)
{
    return hutch_format(h, "%jx %jx %jx.%lx;", (uintmax_t)status->st_ino,
                        (uintmax_t)status->st_size, (uintmax_t)status->st_ctim.tv_sec,
                        (unsigned long)status->st_ctim.tv_nsec);
}

const char *stamp_of_path(hutch *h, const char *path)
{
    struct stat status;
    return path && stat(path, &status) == 0 ? stamp_of_status(h, &status) : ";";
}
