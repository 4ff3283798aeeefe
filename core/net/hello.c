#include "net/hello.h"

#include <string.h>

enum { RECORD_HANDSHAKE = 22, CLIENT_HELLO = 1, VERSION_AND_RANDOM = 34, SERVER_NAME = 0 };

static bool take_name(struct cursor extension, char name[static HOST_MAX + 2])
{
    struct cursor list, text;
    uint32_t kind = 0;
    if (!cursor_block(&extension, 2, &list) || !cursor_number(&list, 1, &kind) ||
        !cursor_block(&list, 2, &text) || kind != 0 || list.left || extension.left ||
        text.left > HOST_MAX + 1 || memchr(text.at, '\0', text.left))
        return false;
    *(char *)mempcpy(name, text.at, text.left) = '\0';
    return host_normalise(name);
}

/* A second name is refused, since a server might prefer it. */
static enum hello read_body(struct cursor body, char name[static HOST_MAX + 2])
{
    struct cursor extensions;
    if (!cursor_slice(&body, VERSION_AND_RANDOM, NULL) || !cursor_block(&body, 1, NULL) ||
        !cursor_block(&body, 2, NULL) || !cursor_block(&body, 1, NULL) ||
        !cursor_block(&body, 2, &extensions) || body.left)
        return HELLO_INVALID;
    int names = 0;
    while (extensions.left) {
        uint32_t type = 0;
        struct cursor extension;
        if (!cursor_number(&extensions, 2, &type) || !cursor_block(&extensions, 2, &extension) ||
            (type == SERVER_NAME && !take_name(extension, name)))
            return HELLO_INVALID;
        names += type == SERVER_NAME;
    }
    return names == 1 ? HELLO_NAMED : HELLO_INVALID;
}

enum hello hello_parse(struct cursor in, char name[static HOST_MAX + 2])
{
    /* The message may be spread over records. */
    uint8_t message[HELLO_MAX];
    size_t size = 0;
    enum hello cut_short = in.left < HELLO_MAX ? HELLO_INCOMPLETE : HELLO_INVALID;
    while (in.left) {
        struct cursor record, body;
        if (in.at[0] != RECORD_HANDSHAKE)
            return HELLO_INVALID;
        if (!cursor_slice(&in, 3, NULL) || !cursor_block(&in, 2, &record))
            break;
        if (record.left == 0 || record.left > sizeof message - size)
            return HELLO_INVALID;
        memcpy(message + size, record.at, record.left);
        size += record.left;
        if (message[0] != CLIENT_HELLO)
            return HELLO_INVALID;
        if (cursor_block(&(struct cursor){message + 1, size - 1}, 3, &body))
            return read_body(body, name);
    }
    return cut_short;
}
