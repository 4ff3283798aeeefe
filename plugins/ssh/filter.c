#include "filter.h"

#include <string.h>

enum { REQUEST_IDENTITIES = 11, SIGN_REQUEST = 13, EXTENSION = 27 };

static bool skip_strings(struct cursor *in, unsigned count)
{
    for (; count > 0; count--)
        if (!cursor_block(in, 4, NULL))
            return false;
    return true;
}

/* Binding only narrows what the connection may sign. Keys added by `ssh-add -h` need it. */
static bool is_session_binding(struct cursor *in)
{
    static const char wanted[] = "session-bind@openssh.com";
    struct cursor name;
    return cursor_block(in, 4, &name) && name.left == sizeof wanted - 1 &&
           memcmp(name.at, wanted, name.left) == 0 &&
           skip_strings(in, 3) /* host key, session, signature */ &&
           in->left == 1 /* whether it is forwarded */;
}

bool agent_request_allowed(struct cursor request)
{
    uint32_t type = 0;
    if (!cursor_number(&request, 1, &type))
        return false;
    switch (type) {
    case REQUEST_IDENTITIES:
        return request.left == 0;
    case SIGN_REQUEST:
        return skip_strings(&request, 2) /* key, data */ && request.left == 4 /* flags */;
    case EXTENSION:
        return is_session_binding(&request);
    default:
        return false;
    }
}
