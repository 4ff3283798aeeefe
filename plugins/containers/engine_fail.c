#include <fcntl.h>
#include <stdio.h>
#include <string.h>

#include "engine.h"
#include "helpers/channel.h"
#include "helpers/cleanup.h"

enum { LOG_TAIL = ENGINE_MESSAGE_MAX - 64 };

static const char *last_logged(char tail[static LOG_TAIL + 1])
{
    auto_close int log = open(ENGINE_LOG, O_RDONLY | O_CLOEXEC);
    lseek(log, -LOG_TAIL, SEEK_END);
    ssize_t size = read(log, tail, LOG_TAIL);
    tail[size > 0 ? size - 1 : 0] = '\0';
    const char *line = strrchr(tail, '\n');
    return line ? line + 1 : tail;
}

void engine_fail(const char *action, int error)
{
    char tail[LOG_TAIL + 1], text[ENGINE_MESSAGE_MAX];
    snprintf(text, sizeof text, "%c%s: %s", FROM_ENGINE_FAILED, action,
             error ? strerror(error) : last_logged(tail));
    channel_send(CHANNEL, text, strlen(text), NULL, 0);
    _exit(1);
}
