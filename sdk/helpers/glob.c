#include "helpers/glob.h"

#include <fnmatch.h>
#include <limits.h>
#include <string.h>

/* The name after this one, or NULL after the last. */
static const char *next_name(const char *at)
{
    const char *slash = strchr(at, '/');
    return slash ? slash + 1 : NULL;
}

static bool is_any_depth(const char *at)
{
    return at && at[0] == '*' && at[1] == '*' && (at[2] == '/' || at[2] == '\0');
}

static bool copy_name(char name[static PATH_MAX], const char *at)
{
    size_t length = strcspn(at, "/");
    if (length >= PATH_MAX)
        return false;
    memcpy(name, at, length);
    name[length] = '\0';
    return true;
}

static bool name_matches(const char *pattern, const char *path)
{
    char wanted[PATH_MAX], name[PATH_MAX];
    return copy_name(wanted, pattern) && copy_name(name, path) && fnmatch(wanted, name, 0) == 0;
}

bool glob_match(const char *pattern, const char *path)
{
    /* Only the latest `**` is ever retried, which keeps the time polynomial. */
    const char *retry_pattern = NULL, *retry_path = NULL;
    while (path) {
        if (is_any_depth(pattern)) {
            retry_pattern = pattern = next_name(pattern);
            retry_path = path;
            if (!pattern)
                return true;
        } else if (pattern && name_matches(pattern, path)) {
            pattern = next_name(pattern);
            path = next_name(path);
        } else if (retry_pattern) {
            pattern = retry_pattern;
            path = retry_path = next_name(retry_path);
        } else {
            return false;
        }
    }
    while (is_any_depth(pattern))
        pattern = next_name(pattern);
    return !pattern;
}

bool glob_is_pattern(const char *text)
{
    return strpbrk(text, "*?[\\") != NULL;
}

char *glob_quote(struct arena *arena, const char *text)
{
    char *quoted = arena_alloc(arena, 2 * strlen(text) + 1);
    for (char *at = quoted; *text; *at++ = *text++)
        if (*text == '*' || *text == '?' || *text == '[' || *text == '\\')
            *at++ = '\\';
    return quoted;
}
