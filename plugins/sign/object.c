#include "object.h"

#include <string.h>

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64 };

/* Takes a line that starts with `name`, and gives the rest of it. */
static bool take_line(struct cursor *in, const char *name, struct cursor *value)
{
    size_t length = strlen(name);
    const uint8_t *end = memchr(in->at, '\n', in->left);
    if (!end || (size_t)(end - in->at) < length || memcmp(in->at, name, length) != 0)
        return false;
    *value = (struct cursor){in->at + length, (size_t)(end - in->at) - length};
    return cursor_slice(in, length + value->left + 1, NULL);
}

/* The newline after a value ends the search. */
static bool is_hash(struct cursor value)
{
    return (value.left == SHA1_DIGITS || value.left == SHA256_DIGITS) &&
           strspn((const char *)value.at, "0123456789abcdef") == value.left;
}

static bool take_person(struct cursor *in, const char *role)
{
    struct cursor value;
    if (!take_line(in, role, &value))
        return false;
    const char *close = memrchr(value.at, '>', value.left);
    return close && memchr(value.at, '<', value.left) && close[1] == ' ' &&
           close[1 + strspn(close + 1, " +-0123456789")] == '\n';
}

/* The headers end with an empty line. Git adds these few, and continues one with a space. */
static bool take_last_headers(struct cursor *in)
{
    struct cursor value;
    while (take_line(in, "encoding ", &value) || take_line(in, "mergetag ", &value) ||
           take_line(in, "gpgsig", &value) || take_line(in, "change-id ", &value) ||
           take_line(in, " ", &value))
        continue;
    return take_line(in, "", &value) && value.left == 0;
}

static bool is_commit(struct cursor in)
{
    struct cursor value;
    if (!take_line(&in, "tree ", &value) || !is_hash(value))
        return false;
    while (take_line(&in, "parent ", &value))
        if (!is_hash(value))
            return false;
    return take_person(&in, "author ") && take_person(&in, "committer ") && take_last_headers(&in);
}

static bool is_tag(struct cursor in)
{
    struct cursor value;
    return take_line(&in, "object ", &value) && is_hash(value) && take_line(&in, "type ", &value) &&
           take_line(&in, "tag ", &value) && take_person(&in, "tagger ") && take_last_headers(&in);
}

const char *object_kind(struct cursor object)
{
    if (object.left == 0 || memchr(object.at, '\0', object.left))
        return NULL;
    return is_commit(object) ? "commit" : is_tag(object) ? "tag" : NULL;
}
