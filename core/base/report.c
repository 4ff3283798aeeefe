#include "base/report.h"

#include <errno.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "helpers/buffer.h"
#include "helpers/file.h"

void report(int error, const char *format, ...)
{
    int saved = errno;
    auto_arena struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);

    auto_buffer struct buffer line = {0};
    buffer_add_text(&line, "hutch: ");
    buffer_add_printable(&line, text);
    if (error)
        buffer_printf(&line, ": %s", strerror(error));
    struct termios modes;
    bool raw = tcgetattr(STDERR_FILENO, &modes) == 0 && !(modes.c_oflag & OPOST);
    buffer_add_text(&line, raw ? "\r\n" : "\n");
    file_write_all(STDERR_FILENO, line.bytes, line.size);
    errno = saved;
}

const char *suggestion(struct arena *arena, const char *prefix, const char *word,
                       const char *const *names)
{
    const char *nearest = text_nearest(word, names);
    return nearest ? arena_printf(arena, "; did you mean \"%s%s\"?", prefix, nearest) : "";
}
