/* Shows the one X display, with its cookie and no other. */
#include <limits.h>

#include "helpers/cursor.h"
#include "helpers/endpoint.h"

enum { FAMILY_LOCAL = 256, FAMILY_WILD = 65535, TCP_PORT_BASE = 6000, AUTHORITY_MAX = 1 << 20 };

static bool holds(struct cursor field, const char *text)
{
    return field.left == strlen(text) && memcmp(field.at, text, field.left) == 0;
}

/* An entry is a family and four counted fields. Those that a client on the host would pick are
 * kept, under the wild family, because the sandbox may have another host name. */
static void add_cookies(struct buffer *out, struct cursor in, const char *display)
{
    char hostname[HOST_NAME_MAX + 1] = "";
    gethostname(hostname, sizeof hostname - 1);
    uint32_t family = 0;
    struct cursor address, number, protocol, cookie;
    while (cursor_number(&in, 2, &family) && cursor_block(&in, 2, &address)) {
        const uint8_t *rest = in.at;
        if (!cursor_block(&in, 2, &number) || !cursor_block(&in, 2, &protocol) ||
            !cursor_block(&in, 2, &cookie))
            return;
        bool here = family == FAMILY_WILD || (family == FAMILY_LOCAL && holds(address, hostname));
        if (here && (number.left == 0 || holds(number, display))) {
            buffer_add(out, "\xff\xff\0\0", 4);
            buffer_add(out, rest, in.at - rest);
        }
    }
}

static int32_t share_cookie(hutch *h, unsigned number)
{
    const char *source = hutch_env_path(h, "XAUTHORITY", "~/.Xauthority");
    char *bytes = NULL;
    size_t size = 0;
    int result = file_read(hutch_arena(h), source, 0, AUTHORITY_MAX, &bytes, &size);
    if (result == -ENOENT)
        return 0; /* many servers admit their user without a cookie */
    if (result < 0)
        return hutch_missing(h, "x11", "read %s: %s; check XAUTHORITY", source, strerror(-result));

    auto_buffer struct buffer cookies = {0};
    add_cookies(&cookies, (struct cursor){(uint8_t *)bytes, size}, hutch_format(h, "%u", number));
    const char *target = hutch_runtime_target(h, "Xauthority");
    hutch_setenv(h, "XAUTHORITY", target, 0);
    return hutch_file(h, target, buffer_text(&cookies), cookies.size, 0);
}

static int32_t plan(hutch *h)
{
    const char *display = hutch_getenv("DISPLAY");
    if (!display)
        return hutch_missing(h, "x11", "DISPLAY is not set; for Wayland, use --display");
    const char *local = text_after(display, display[0] == ':' ? ":" : "unix:");
    const char *forwarded = text_after(display, "localhost:"); /* by ssh -X */
    struct strings parts = text_split(hutch_arena(h), local ? local : forwarded, ".");
    uint64_t number = 0;
    if (!parts.count || !text_number(parts.items[0], UINT16_MAX - TCP_PORT_BASE, &number))
        return hutch_missing(h, "x11", "DISPLAY is %s; only :N and localhost:N can be shared",
                             display);

    const char *socket = hutch_format(h, "/tmp/.X11-unix/X%u", (unsigned)number);
    if (forwarded)
        hutch_reach(h, (struct endpoint){"localhost", TCP_PORT_BASE + number}, 0);
    else if (socket_find(LIST(socket)))
        hutch_bind(h, socket, NULL, 0);
    else
        return hutch_missing(h, "x11", "no X socket at %s; check DISPLAY", socket);
    hutch_setenv(h, "DISPLAY", display, 0);
    return share_cookie(h, number);
}

HUTCH_PLUGIN(.plan = plan)
