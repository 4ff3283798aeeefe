#include "base/report.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "helpers/buffer.h"
#include "helpers/file.h"

enum { WORD_MAX = 64 };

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

/* Levenshtein's, without regard to case. */
static size_t distance(const char *a, const char *b)
{
    size_t row[WORD_MAX + 1] = {0}, length = strlen(b);
    if (length > WORD_MAX)
        return WORD_MAX;
    for (size_t j = 0; j <= length; j++)
        row[j] = j;
    for (; *a; a++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= length; j++) {
            size_t swapped =
                diagonal + (tolower((unsigned char)*a) != tolower((unsigned char)b[j - 1]));
            diagonal = row[j];
            row[j] = MIN(swapped, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

const char *nearest_name(const char *word, const char *const *names)
{
    const char *nearest = NULL;
    size_t least = strlen(word) > 3 ? 3 : 2;
    for (; *names; names++) {
        size_t found = distance(*names, word);
        if (found < least) {
            least = found;
            nearest = *names;
        }
    }
    return nearest;
}

const char *suggestion(struct arena *arena, const char *prefix, const char *word,
                       const char *const *names)
{
    const char *nearest = nearest_name(word, names);
    return nearest ? arena_printf(arena, "; did you mean \"%s%s\"?", prefix, nearest) : "";
}
