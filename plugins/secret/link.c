#include "link.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/socket.h>

#include "helpers/channel.h"

static int send_settings(int channel, const char *settings)
{
    auto_close int file = memfd_create("settings", MFD_CLOEXEC);
    int result = file < 0 ? -errno : file_write_all(file, settings, strlen(settings));
    if (result == 0 && lseek(file, 0, SEEK_SET) < 0)
        result = -errno;
    return result < 0 ? result : channel_send(channel, "s", 1, &file, 1);
}

int link_start(hutch *h, struct link *link, const char *settings, hutch_ready ready, void *data)
{
    auto_close int channel = hutch_service(h, "tls", NULL);
    int result = channel < 0 ? channel : send_settings(channel, settings);
    /* A service that hangs must not hold up the supervisor. */
    if (result == 0 && fcntl(channel, F_SETFL, O_NONBLOCK) < 0)
        result = -errno;
    if (result == 0)
        result = hutch_watch_fd(h, channel, ready, data);
    if (result == 0)
        link->channel = take_fd(&channel);
    return result;
}

void link_stop(hutch *h, struct link *link)
{
    if (link->channel >= 0)
        hutch_watch_fd(h, link->channel, NULL, NULL);
    close_fd(&link->channel);
}

void link_order(struct link *link, struct order order, const char *text, const int *fds)
{
    if (link->channel < 0)
        return;
    auto_buffer struct buffer message = {0};
    buffer_add(&message, &order, sizeof order);
    buffer_add_text(&message, text);
    bool sent = message.size <= MESSAGE_MAX &&
                channel_send(link->channel, message.bytes, message.size, fds, fds ? 2 : 0) == 0;
    /* A lost connection is just closed, but the service would wait for a lost answer for ever. */
    if (!sent && !fds)
        shutdown(link->channel, SHUT_RDWR);
}

int link_receive(const struct link *link, struct arena *arena, struct notice *notice,
                 const char **text)
{
    auto_free char *message = must_realloc(NULL, MESSAGE_MAX);
    ssize_t size = channel_receive(link->channel, message, MESSAGE_MAX, NULL, 0);
    if (size < (ssize_t)sizeof *notice)
        return size < 0 ? (int)size : -EPROTO;
    memcpy(notice, message, sizeof *notice);
    notice->host[sizeof notice->host - 1] = notice->method[sizeof notice->method - 1] = '\0';
    notice->path[sizeof notice->path - 1] = notice->advice[sizeof notice->advice - 1] = '\0';
    *text = arena_copy(arena, message + sizeof *notice, (size_t)size - sizeof *notice);
    return notice->kind < NOTICE_KINDS ? 0 : -EPROTO;
}
