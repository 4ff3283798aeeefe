#include "value.h"

#include "helpers/login.h"

enum {
    VALUE_MIN = 8, /* a shorter one would be found, and replaced, in ordinary responses */
    VALUE_MAX = 16 * 1024,
    COMMAND_SECONDS = 120 /* someone may have to type a passphrase */
};

/* What the strongest NAME=... of an option gives, or NULL. */
static const char *source(hutch *h, const char *option, const char *name)
{
    const char *found = NULL;
    for (const char *const *item = hutch_option(h, option); *item; item++) {
        const char *rest = text_after(text_after(*item, name), "=");
        found = rest ? rest : found;
    }
    return found;
}

int32_t value_plan(hutch *h, const char *name)
{
    const char *file = source(h, "secret-file", name);
    if (!file)
        return 0;
    if (source(h, "secret-command", name))
        return hutch_fail(h, "%s has both a secret-file and a secret-command; keep one", name);
    if (*file != '/' && !text_after(file, "~/"))
        return hutch_fail(h, "secret-file %s: the path must start with / or ~/", name);
    const char *named = hutch_path(h, file), *path = path_real(hutch_arena(h), named);
    /* A sandbox could have pointed the link at any file of the host's, for this run to send. */
    if (!text_equal(named, path) && hutch_is_untrusted(h, named))
        return hutch_fail(
            h, "secret-file %s: the sandbox can change where %s leads; give the real path", name,
            file);
    return path_exists(path) && !path_is_folder(path) ? hutch_guard(h, path, HUTCH_MASK) : 0;
}

static int32_t read_file(hutch *h, const char *name, const char *file, const char **value)
{
    char *text = NULL;
    size_t size = 0;
    int result = file_read(hutch_arena(h), hutch_path(h, file), 0, 2 * VALUE_MAX, &text, &size);
    if (result < 0)
        return hutch_fail(h, "secret-file %s: read %s: %s", name, file,
                          result == -EINVAL ? "not a regular file" : strerror(-result));
    if (strlen(text) != size)
        return hutch_fail(h, "secret-file %s: %s is not plain text; save it as UTF-8", name, file);
    const char *after_mark = text_after(text, "\xef\xbb\xbf");
    *value = after_mark ? after_mark : text;
    return 0;
}

static const char *first_line(hutch *h, const char *text)
{
    text = text_trim(hutch_arena(h), text ? text : "");
    return arena_copy(hutch_arena(h), text, strcspn(text, "\r\n"));
}

/* `pass` and its kin print notes after the first line. */
static int32_t run_command(hutch *h, const char *name, const char *command, const char **value)
{
    struct hutch_program program = {.argv = LIST("sh", "-c", command), .seconds = COMMAND_SECONDS};
    const char *output = NULL, *errors = NULL;
    int32_t status = hutch_run(h, &program, &output, &errors);
    if (status < 0)
        return hutch_fail(h, "secret-command %s: %s", name, strerror(-status));
    if (status > 0)
        return hutch_fail(h, "secret-command %s ended with status %d: %.200s", name, status,
                          first_line(h, errors));
    *value = first_line(h, output);
    return **value ? 0 : hutch_fail(h, "secret-command %s printed nothing", name);
}

static const char *flaw(const char *value)
{
    for (const char *at = value; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            return "has several lines or a control character, so it cannot go in a header";
    if (strlen(value) < VALUE_MIN)
        return "is shorter than 8 bytes, too short to be told from other text";
    return strlen(value) > VALUE_MAX ? "is longer than 16 KiB" : NULL;
}

bool value_is_likely(hutch *h, const char *name)
{
    return hutch_getenv(name) || source(h, "env", name) || source(h, "secret-file", name) ||
           source(h, "secret-command", name);
}

int32_t value_fetch(hutch *h, const char *name, bool required, const char **value)
{
    const char *file = source(h, "secret-file", name), *command = source(h, "secret-command", name);
    const char *text = file || command ? NULL : hutch_get_secret(h, name);
    int32_t result = file      ? read_file(h, name, file, &text)
                     : command ? run_command(h, name, command, &text)
                               : 0;
    if (result < 0)
        return result;
    if (!required && (!text || !*text))
        return 0;
    if (!text)
        return hutch_missing(h, "secret",
                             "%s has no value; export it, or give it by --env-from-file, "
                             "secret-file or secret-command",
                             name);
    text = text_trim(hutch_arena(h), text);
    if (!*text) {
        hutch_say(h, HUTCH_NOTE, "%s is empty, so it is not set inside", name);
        return 0;
    }
    if (flaw(text))
        return hutch_fail(h, "--%s: the value of %s %s", required ? "secret" : "seal", name,
                          flaw(text));
    *value = text;
    return 0;
}
