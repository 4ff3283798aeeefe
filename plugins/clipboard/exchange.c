#include "exchange.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "helpers/sdk.h"
#include "protocol.h"

enum { PATIENCE_SECONDS = 5, LINE_MAX_SIZE = 128 };

/* A program that owns the clipboard may answer for any type with its text, so the bytes count too.
 */
static const struct image {
    const char *type, *start;
} images[] = {
    {"image/png", "\x89PNG\r\n"}, {"image/jpeg", "\xff\xd8\xff"},
    {"image/gif", "GIF8"},        {"image/webp", "RIFF"},
    {"image/bmp", "BM"},
};

struct exchange {
    struct permission permission;
    unsigned *open;
    int client, source;
    const struct image *wanted;
    const char *action; /* for the event, once something has crossed */
    struct arena arena;
};

static bool on_wayland(void)
{
    return hutch_getenv("WAYLAND_DISPLAY");
}

const char *exchange_program(bool writing)
{
    return !on_wayland() ? "xclip" : writing ? "wl-copy" : "wl-paste";
}

static int32_t reply(const struct exchange *exchange, char verdict, const char *bytes, size_t size)
{
    if (send(exchange->client, &verdict, 1, MSG_NOSIGNAL) == 1)
        send(exchange->client, bytes, size, MSG_NOSIGNAL);
    return 0;
}

static int32_t refuse(const struct exchange *exchange, const char *why)
{
    return reply(exchange, REPLY_REFUSED, why, strlen(why));
}

static int32_t copy(hutch *h, struct exchange *exchange, const char *text, size_t size)
{
    if (!exchange->permission.copy)
        return refuse(exchange, "writing the clipboard needs --copy");
    if (strlen(text) != size)
        return refuse(exchange, "only text can be copied");
    struct hutch_program program = {on_wayland() ? LIST("wl-copy", "--type", "text/plain")
                                                 : LIST("xclip", "-selection", "clipboard"),
                                    .input = text, .seconds = PATIENCE_SECONDS};
    if (hutch_run(h, &program, NULL, NULL) != 0)
        return refuse(exchange, "the host's clipboard cannot be reached");
    exchange->action = "copy";
    return reply(exchange, REPLY_DONE, "", 0);
}

/* Lists the clipboard's kinds of image, or with `type` chooses one. */
static int32_t look(hutch *h, struct exchange *exchange, const char *type)
{
    if (!exchange->permission.paste)
        return refuse(exchange, "reading an image from the clipboard needs --paste");
    if (!exchange->permission.just_pressed)
        return refuse(exchange, "the clipboard is open only just after the user's Ctrl-V");
    const char *output = "";
    struct hutch_program program = {
        on_wayland() ? LIST("wl-paste", "--list-types")
                     : LIST("xclip", "-selection", "clipboard", "-o", "-t", "TARGETS"),
        .seconds = PATIENCE_SECONDS};
    hutch_run(h, &program, &output, NULL);
    struct strings offered = text_split(&exchange->arena, output, "\n");
    auto_buffer struct buffer list = {0};
    for (const struct image *image = images; image < images + COUNT(images); image++) {
        if (!list_has(offered.items, image->type))
            continue;
        buffer_printf(&list, "%s\n", image->type);
        exchange->wanted = text_equal(type, image->type) ? image : exchange->wanted;
    }
    if (exchange->wanted)
        return 0;
    return type || !list.size
               ? refuse(exchange, "the clipboard has no such image, and text is never read")
               : reply(exchange, REPLY_DONE, list.bytes, list.size);
}

static int32_t hear(hutch *h, void *data)
{
    struct exchange *exchange = data;
    char *request = NULL;
    size_t size = 0;
    if (file_read_fd(&exchange->arena, exchange->client, COPY_MAX + LINE_MAX_SIZE, &request,
                     &size) < 0)
        return refuse(exchange, "at most 1 MiB can be copied");
    char *text = request, *line = strsep(&text, "\n");
    if (text && text_equal(line, REQUEST_COPY))
        return copy(h, exchange, text, size - (size_t)(text - request));
    return look(h, exchange, text_after(line, REQUEST_READ));
}

static int32_t pass_image(hutch *h, void *data)
{
    (void)h;
    struct exchange *exchange = data;
    char *image = NULL;
    size_t size = 0;
    if (file_read_fd(&exchange->arena, exchange->source, IMAGE_MAX, &image, &size) < 0 ||
        !text_after(image, exchange->wanted->start))
        return refuse(exchange, "the clipboard has no image of at most 64 MiB");
    exchange->action = "paste";
    return reply(exchange, REPLY_DONE, image, size);
}

static int32_t end(hutch *h, void *data)
{
    auto_free struct exchange *exchange = data;
    if (exchange->action)
        hutch_emit(h, "clipboard",
                   arena_printf(&exchange->arena, "{\"action\":\"%s\"}", exchange->action));
    close_fd(&exchange->client);
    close_fd(&exchange->source);
    arena_free(&exchange->arena);
    --*exchange->open;
    return 0;
}

static int32_t heard(hutch *h, void *data)
{
    struct exchange *exchange = data;
    if (!exchange->wanted)
        return end(h, exchange);
    const char *type = exchange->wanted->type;
    struct hutch_program program = {
        on_wayland() ? LIST("wl-paste", "--type", type)
                     : LIST("xclip", "-selection", "clipboard", "-o", "-t", type),
        .seconds = PATIENCE_SECONDS};
    exchange->source = hutch_spawn(h, &program);
    return hutch_work(h, pass_image, end, exchange);
}

int32_t exchange_start(hutch *h, int client, struct permission permission, unsigned *open)
{
    struct exchange *exchange = must_realloc(NULL, sizeof *exchange);
    *exchange = (struct exchange){permission, open, fcntl(client, F_DUPFD_CLOEXEC, 0), -1};
    ++*open;
    struct timeval patience = {PATIENCE_SECONDS};
    fcntl(client, F_SETFL, 0);
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(client, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    return hutch_work(h, hear, heard, exchange);
}
