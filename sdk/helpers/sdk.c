#include "helpers/sdk.h"

enum { READ_MAX = 16 * 1024 * 1024 };

struct arena *hutch_arena(hutch *h)
{
    if (!h->helpers)
        h->helpers = memset(must_realloc(NULL, sizeof(struct arena)), 0, sizeof(struct arena));
    return h->helpers;
}

char *hutch_format(hutch *h, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(hutch_arena(h), format, arguments);
    va_end(arguments);
    return text;
}

__attribute__((format(printf, 4, 0))) static void say(hutch *h, uint32_t level, const char *option,
                                                      const char *format, va_list arguments)
{
    auto_arena struct arena scratch = {0};
    const char *text = arena_vprintf(&scratch, format, arguments);
    hutch_report(h, level, option ? arena_printf(&scratch, "--%s: %s", option, text) : text);
}

void hutch_say(hutch *h, uint32_t level, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(h, level, NULL, format, arguments);
    va_end(arguments);
}

int32_t hutch_fail(hutch *h, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    say(h, HUTCH_FAILURE, NULL, format, arguments);
    va_end(arguments);
    return -ECANCELED;
}

int32_t hutch_missing(hutch *h, const char *option, const char *format, ...)
{
    bool typed = hutch_option_source(h, option) == HUTCH_FROM_COMMAND_LINE;
    va_list arguments;
    va_start(arguments, format);
    say(h, typed ? HUTCH_FAILURE : HUTCH_WARNING, option, format, arguments);
    va_end(arguments);
    return typed ? -ENOENT : 0;
}

static const char *strongest(hutch *h, const char *option)
{
    const char *last = NULL;
    for (const char *const *value = hutch_option(h, option); value && *value; value++)
        last = *value;
    return last;
}

bool hutch_enabled(hutch *h, const char *option)
{
    const char *value = strongest(h, option);
    return value && !text_equal(value, "false");
}

const char *hutch_value(hutch *h, const char *option)
{
    const char *value = strongest(h, option);
    return text_equal(value, "true") || text_equal(value, "false") ? NULL : value;
}

uint64_t hutch_number(hutch *h, const char *option)
{
    const char *value = strongest(h, option);
    return value ? strtoull(value, NULL, 10) : 0;
}

const char *hutch_getenv(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int32_t hutch_pass_env(hutch *h, const char *name)
{
    const char *value = getenv(name);
    return value ? hutch_setenv(h, name, value, 0) : 0;
}

static void add_quoted(struct buffer *out, const char *text)
{
    buffer_add_text(out, "'");
    for (; *text; text++)
        buffer_printf(out, *text == '\'' ? "'\\%c'" : "%c", *text);
    buffer_add_text(out, "'");
}

/* Unlike GIT_CONFIG_COUNT, agents leave this variable alone. */
int32_t hutch_git_setting(hutch *h, const char *key, const char *value)
{
    auto_buffer struct buffer pair = {0};
    add_quoted(&pair, key);
    buffer_add_text(&pair, "=");
    add_quoted(&pair, value);
    return hutch_setenv(h, "GIT_CONFIG_PARAMETERS", pair.bytes, HUTCH_APPEND);
}

char *hutch_path(hutch *h, const char *path)
{
    return path_expand(hutch_arena(h), path, hutch_fact(h, "home"), hutch_fact(h, "project"));
}

char *hutch_env_path(hutch *h, const char *variable, const char *fallback)
{
    const char *value = hutch_getenv(variable);
    return value || fallback ? hutch_path(h, value ? value : fallback) : NULL;
}

char *hutch_runtime_path(hutch *h, const char *name)
{
    const char *usual = hutch_format(h, "/run/user/%u", getuid());
    return path_join(hutch_arena(h), hutch_env_path(h, "XDG_RUNTIME_DIR", usual), name);
}

char *hutch_read(hutch *h, const char *path)
{
    char *text = NULL;
    int result = file_read(hutch_arena(h), path, 0, READ_MAX, &text, NULL);
    if (result < 0) {
        errno = -result;
        return NULL;
    }
    return text_after(text, "\xef\xbb\xbf") ? text + 3 : text;
}

int32_t hutch_read_json(hutch *h, const char *path, struct json **value)
{
    char *text = NULL;
    size_t size = 0;
    int result = file_read(hutch_arena(h), path, 0, READ_MAX, &text, &size);
    if (result < 0 && result != -ENOENT && result != -ENOTDIR)
        return hutch_fail(h, "read %s: %s", path, strerror(-result));
    struct json_error error = {0};
    struct json *root = result < 0 ? NULL : json_parse(hutch_arena(h), text, size, &error);
    if (error.message)
        return hutch_fail(h, "%s:%u:%u: %s", path, error.place.line, error.place.column,
                          error.message);
    *value = root;
    return 0;
}

int32_t hutch_text_file(hutch *h, const char *target, const char *text, uint32_t flags)
{
    return hutch_file(h, target, text, strlen(text), flags);
}

char *hutch_output(hutch *h, const char *const *argv)
{
    const char *output = NULL;
    if (hutch_run(h, &(struct hutch_program){.argv = argv}, &output, NULL) != 0)
        return NULL;
    return text_trim(hutch_arena(h), output);
}
