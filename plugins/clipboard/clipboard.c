/* Lets an image out of the clipboard just after the user's Ctrl-V, and text into it. */
#include "exchange.h"
#include "helpers/sdk.h"
#include "protocol.h"

#define BIN_INSIDE "/run/hutch-clipboard/bin"

enum { OPEN_AFTER_KEY_MS = 5000, EXCHANGES_MAX = 4 };

struct clipboard {
    struct permission permission;
    unsigned open;
};

static void add_clients(hutch *h, const char *const *names)
{
    const char *client = hutch_format(h, "%s/clipboard-client", hutch_fact(h, "data"));
    for (; *names; names++)
        hutch_bind(h, client, hutch_format(h, BIN_INSIDE "/%s", *names), 0);
}

static int32_t plan(hutch *h)
{
    struct clipboard *clipboard = h->data = arena_alloc(hutch_arena(h), sizeof *clipboard);
    struct permission *permission = &clipboard->permission;
    *permission = (struct permission){hutch_enabled(h, "copy"), hutch_enabled(h, "paste")};
    if (permission->paste && !hutch_which(h, exchange_program(false)) &&
        hutch_missing(h, "paste", "the host has no %s; install it", exchange_program(false)) < 0)
        return -ENOENT;
    if (permission->paste) {
        hutch_share(h, "terminal", "paste");
        add_clients(h, LIST("xclip", "wl-paste"));
    }
    /* Over ssh there is no display, and the terminal's own sequence is the way. */
    if (permission->copy) {
        hutch_share(h, "terminal", "copy");
        add_clients(h, LIST("xclip", "xsel", "wl-copy"));
    }
    hutch_setenv(h, "PATH", BIN_INSIDE, HUTCH_PREPEND);
    return hutch_listen(h, CLIPBOARD_SOCKET);
}

static int32_t close_again(hutch *h, void *data)
{
    (void)h;
    ((struct permission *)data)->just_pressed = false;
    return 0;
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    struct permission *permission = &((struct clipboard *)h->data)->permission;
    /* Another plugin's event of that name would have a "plugin". */
    if (!text_equal(type, "paste") || strstr(json, "\"plugin\""))
        return 0;
    permission->just_pressed = true;
    return hutch_after(h, OPEN_AFTER_KEY_MS, close_again, permission);
}

static int32_t connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    (void)name, (void)upstream;
    struct clipboard *clipboard = h->data;
    if (clipboard->open == EXCHANGES_MAX)
        return 0;
    return exchange_start(h, client, clipboard->permission, &clipboard->open);
}

HUTCH_PLUGIN(.plan = plan, .event = event, .connection = connection)
