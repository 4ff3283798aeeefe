#include "log.h"

#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"

/* The newest file, open for appending. */
struct tail {
    const char *path;
    int fd;
    size_t dropped; /* the bytes of a record that a killed writer left unfinished */
    bool damaged;   /* it does not end as the head says, and no crash explains that */
};

/* Takes over what a killed writer added after the head. */
static int catch_up(struct store *store, struct tail *tail)
{
    struct head *head = &store->head;
    char *text = NULL;
    size_t size = 0;
    if (lseek(tail->fd, (off_t)head->size, SEEK_SET) < 0)
        return store_fail(store, errno, "read %s", tail->path);
    int result = file_read_fd(&store->arena, tail->fd, LOG_FILE_MAX, &text, &size);
    if (result < 0)
        return store_fail(store, -result, "read %s", tail->path);
    for (const char *newline; (newline = memchr(text, '\n', size));) {
        struct record record;
        size_t length = (size_t)(newline - text);
        if (record_read(text, length, store->keys.public, &record) != LINE_GOOD ||
            !record_follows(&record, &head->last)) {
            tail->damaged = true;
            return 0;
        }
        head->last = record.link;
        head->size += length + 1;
        text += length + 1;
        size -= length + 1;
    }
    tail->dropped += size;
    if (size > 0 && ftruncate(tail->fd, (off_t)head->size) < 0)
        return store_fail(store, errno, "shorten %s", tail->path);
    return 0;
}

static bool ends_line(int fd, uint64_t size)
{
    char last = 0;
    return size == 0 || (pread(fd, &last, 1, (off_t)size - 1) == 1 && last == '\n');
}

/* Damage is never mended. The chain goes on from the head, so verify keeps finding the gap. */
static int open_tail(struct store *store, struct tail *tail)
{
    struct stat status;
    close_fd(&tail->fd);
    tail->path = store_file(store, store->head.file);
    tail->fd = open(tail->path, O_RDWR | O_APPEND | O_CREAT | O_NONBLOCK | O_CLOEXEC, 0600);
    if (tail->fd < 0 || fstat(tail->fd, &status) < 0)
        return store_fail(store, errno, "open %s", tail->path);
    if (!S_ISREG(status.st_mode))
        return store_fail(store, 0, "%s is not a regular file", tail->path);
    uint64_t size = (uint64_t)status.st_size;
    tail->damaged = size < store->head.size || !ends_line(tail->fd, store->head.size);
    if (!tail->damaged && size > store->head.size && catch_up(store, tail) < 0)
        return -1;
    if (tail->damaged)
        store->head.size = size;
    if (size == 0 && fsync(store->lock) < 0)
        return store_fail(store, errno, "write %s", store->folder);
    return 0;
}

/* The head gives up the old files before they go, so no crash looks like a removal. */
static int rotate(struct store *store, const struct log_settings *settings)
{
    struct head *head = &store->head;
    uint64_t *numbers = NULL;
    size_t count = 0;
    if (store_list(store, &numbers, &count) < 0)
        return -1;
    head->file = head->last.seq + 1;
    head->size = 0;
    while (count > 0 && numbers[count - 1] >= head->file)
        count--;
    size_t expired = count < settings->files ? 0 : count + 1 - settings->files;
    if (expired > 0 && numbers[expired] > head->first)
        head->first = numbers[expired];
    if (store_save_head(store) < 0)
        return -1;
    for (size_t i = 0; i < expired; i++)
        unlink(store_file(store, numbers[i]));
    return 0;
}

static void add_record(struct store *store, const struct log_settings *settings, const char *due,
                       struct buffer *lines)
{
    auto_buffer struct buffer members = {0};
    struct timespec now;
    struct tm parts;
    char time[32];
    clock_gettime(CLOCK_REALTIME, &now);
    strftime(time, sizeof time, "%Y-%m-%dT%H:%M:%S", gmtime_r(&now.tv_sec, &parts));
    buffer_printf(&members, "\"time\":\"%s.%03ldZ\",\"run\":", time, now.tv_nsec / 1000000);
    buffer_add_json(&members, settings->run);
    buffer_printf(&members, ",%s,%s", settings->author, due);
    record_write(lines, &store->keys, &store->head.last, members.bytes);
}

static int commit(struct store *store, const struct tail *tail, const struct buffer *lines)
{
    size_t gap = !ends_line(tail->fd, store->head.size);
    off_t before = (off_t)store->head.size;
    int result = file_write_all(tail->fd, "\n", gap);
    if (result == 0)
        result = file_write_all(tail->fd, lines->bytes, lines->size);
    if (result == 0 && fdatasync(tail->fd) < 0)
        result = -errno;
    store->head.size += gap + lines->size;
    if (result < 0)
        store_fail(store, -result, "write %s", tail->path);
    else if (store_save_head(store) == 0)
        return 0;
    return ftruncate(tail->fd, before) < 0 ? store_fail(store, errno, "shorten %s", tail->path)
                                           : -1;
}

int log_append(struct store *store, const struct log_settings *settings, const char *const *due,
               struct buffer *lines)
{
    int result = folder_make(store->folder);
    if (result < 0)
        return store_fail(store, -result, "make %s", store->folder);
    if (store_lock(store, LOCK_EX) < 0 || store_load_secret(store) < 0 ||
        store_load_head(store) < 0)
        return -1;
    struct tail tail = {.fd = -1};
    result = open_tail(store, &tail);
    while (result == 0 && store->head.size >= settings->file_size &&
           store->head.last.seq >= store->head.file)
        result = rotate(store, settings) < 0 ? -1 : open_tail(store, &tail);
    if (result == 0 && tail.dropped > 0)
        add_record(store, settings,
                   arena_printf(&store->arena,
                                "\"event\":\"recovered\",\"count\":1,\"data\":{\"dropped\":%zu}",
                                tail.dropped),
                   lines);
    for (; result == 0 && *due; due++)
        add_record(store, settings, *due, lines);
    if (result == 0)
        result = commit(store, &tail, lines);
    close_fd(&tail.fd);
    return result;
}
