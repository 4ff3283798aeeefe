#include "writer.h"

#include "forward.h"

enum { QUEUE_BYTES = 64 * 1024 };

static void enqueue(struct writer *writer, const struct strings *due)
{
    for (size_t i = 0; i < due->count; i++)
        buffer_printf(&writer->waiting, "%s\n", due->items[i]);
}

static void take_batch(struct writer *writer)
{
    writer->batch = writer->waiting;
    writer->waiting = (struct buffer){0};
}

/* The key is read for each batch and wiped. */
static int32_t write_batch(__attribute__((unused)) hutch *h, void *data)
{
    struct writer *writer = data;
    auto_store struct store store = {.folder = writer->folder, .lock = -1};
    auto_buffer struct buffer lines = {0};
    struct strings due = text_split(&store.arena, writer->batch.bytes, "\n");
    buffer_free(&writer->batch);
    if (log_append(&store, &writer->settings, due.items, &lines) < 0) {
        buffer_add_text(&writer->error, store.error);
        return 0;
    }
    close_fd(&store.lock);
    if (writer->syslog)
        writer->sent = forward_lines(writer->syslog, writer->settings.author, lines.bytes);
    return 0;
}

static int32_t check_written(hutch *h, struct writer *writer)
{
    if (!writer->error.size)
        return 0;
    writer->failed = true;
    hutch_fail(h,
               "the audit log cannot be written, so nothing may run: %s; mend that, or move %s "
               "aside to begin a new log",
               writer->error.bytes, writer->folder);
    buffer_free(&writer->error);
    buffer_free(&writer->waiting);
    return -ECANCELED;
}

static int32_t go_on(hutch *h, struct writer *writer);

/* Once the command runs, the log on disk has it all, and a daemon's restart must not end it. */
static int32_t end_batch(hutch *h, void *data)
{
    struct writer *writer = data;
    writer->busy = false;
    if (check_written(h, writer) < 0)
        return -ECANCELED;
    if (writer->sent < 0 && !writer->syslog_down)
        hutch_say(h, HUTCH_WARNING, "--audit-syslog: send to %s: %s; the records stay in %s",
                  writer->syslog, strerror(-writer->sent), writer->folder);
    writer->syslog_down = writer->sent < 0;
    return go_on(h, writer);
}

static int32_t go_on(hutch *h, struct writer *writer)
{
    bool full = writer->busy && writer->waiting.size >= QUEUE_BYTES;
    if (full != writer->paused)
        hutch_pause(h, writer->paused = full);
    if (writer->busy || !writer->waiting.size)
        return 0;
    writer->busy = true;
    take_batch(writer);
    return hutch_work(h, write_batch, end_batch, writer);
}

int32_t writer_add(hutch *h, struct writer *writer, const struct strings *due)
{
    if (writer->failed)
        return -ECANCELED;
    enqueue(writer, due);
    return go_on(h, writer);
}

int32_t writer_add_now(hutch *h, struct writer *writer, const struct strings *due)
{
    enqueue(writer, due);
    take_batch(writer);
    write_batch(h, writer);
    if (check_written(h, writer) < 0)
        return -ECANCELED;
    writer->syslog_down = writer->sent < 0;
    return writer->sent < 0
               ? hutch_fail(h,
                            "--audit-syslog: send to %s: %s; is a syslog daemon listening there?",
                            writer->syslog, strerror(-writer->sent))
               : 0;
}
