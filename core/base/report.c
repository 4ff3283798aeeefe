#include "base/report.h"

#include <errno.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "helpers/buffer.h"
#include "helpers/file.h"

/* The one global: messages come from every layer and thread. */
static struct {
    report_sink *_Atomic take;
    void *context;
} sink;

void report_divert(report_sink *take, void *context)
{
    if (take)
        sink.context = context;
    sink.take = take;
}

void report_text(const char *text, bool vital)
{
    auto_buffer struct buffer line = {0};
    buffer_add_text(&line, "hutch: ");
    buffer_add_printable(&line, text);
    report_sink *take = sink.take;
    if (take) {
        take(sink.context, line.bytes, vital);
        return;
    }
    buffer_add_text(&line, report_line_end());
    file_write_all(STDERR_FILENO, line.bytes, line.size);
}

const char *report_line_end(void)
{
    struct termios modes;
    return tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST) ? "\r\n" : "\n";
}

void report(int error, const char *format, ...)
{
    int saved = errno;
    auto_arena struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    report_text(error ? arena_printf(&scratch, "%s: %s", text, strerror(error)) : text, true);
    errno = saved;
}

const char *suggestion(struct arena *arena, const char *prefix, const char *word,
                       const char *const *names)
{
    const char *nearest = text_nearest(word, names);
    return nearest ? arena_printf(arena, "; did you mean \"%s%s\"?", prefix, nearest) : "";
}
