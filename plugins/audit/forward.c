/* syslog(3) is of no use here: it hides failure, and waits for a stuck daemon without end. */
#include "forward.h"

#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <syslog.h>

#include "helpers/arena.h"
#include "helpers/buffer.h"
#include "helpers/cleanup.h"

/* rsyslog cuts a message at 8 KiB, and quoting can double a part. */
enum { WHOLE_MAX = 7800, PART_MAX = 3700, WAIT_SECONDS = 2 };

static int send_message(int fd, const char *text, size_t size)
{
    auto_buffer struct buffer message = {0};
    buffer_printf(&message, "<%d>hutch-audit[%d]: ", LOG_AUTHPRIV | LOG_INFO, getpid());
    buffer_add(&message, text, size);
    return TEMP_FAILURE_RETRY(send(fd, message.bytes, message.size, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

static int send_parts(int fd, const char *author, const char *line, size_t size)
{
    int result = 0;
    for (unsigned part = 1; result == 0 && size > 0; part++) {
        auto_arena struct arena scratch = {0};
        auto_buffer struct buffer out = {0};
        size_t length = size < PART_MAX ? size : PART_MAX;
        while (length < size && (line[length] & 0xc0) == 0x80)
            length++;
        buffer_printf(&out, "{\"version\":1,%s,\"part\":%u,\"more\":%s,\"text\":", author, part,
                      length < size ? "true" : "false");
        buffer_add_json(&out, arena_copy(&scratch, line, length));
        buffer_add_text(&out, "}");
        result = send_message(fd, out.bytes, out.size);
        line += length;
        size -= length;
    }
    return result;
}

int forward_lines(const char *socket_path, const char *author, const char *lines)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (strlen(socket_path) >= sizeof address.sun_path)
        return -ENAMETOOLONG;
    memcpy(address.sun_path, socket_path, strlen(socket_path));
    struct timeval wait = {.tv_sec = WAIT_SECONDS};
    auto_close int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &wait, sizeof wait) < 0 ||
        connect(fd, (const struct sockaddr *)&address, sizeof address) < 0)
        return -errno;
    int result = 0;
    while (result == 0 && *lines) {
        size_t size = strcspn(lines, "\n");
        result =
            size > WHOLE_MAX ? send_parts(fd, author, lines, size) : send_message(fd, lines, size);
        lines += size + (lines[size] == '\n');
    }
    return result;
}
