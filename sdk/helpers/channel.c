#include "helpers/channel.h"

#include <string.h>
#include <sys/socket.h>

#include "helpers/cleanup.h"

union control {
    struct cmsghdr header;
    char space[CMSG_SPACE(CHANNEL_FDS_MAX * sizeof(int))];
};

int channel_send(int channel, const void *bytes, size_t size, const int *fds, size_t fd_count)
{
    if (fd_count > CHANNEL_FDS_MAX)
        return -EINVAL;
    union control control = {.space = {0}};
    struct iovec part = {(void *)bytes, size};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    if (fd_count > 0) {
        message.msg_control = &control;
        message.msg_controllen = CMSG_SPACE(fd_count * sizeof(int));
        control.header.cmsg_len = CMSG_LEN(fd_count * sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(control.space + CMSG_LEN(0), fds, fd_count * sizeof(int));
    }
    return TEMP_FAILURE_RETRY(sendmsg(channel, &message, MSG_NOSIGNAL)) < 0 ? -errno : 0;
}

ssize_t channel_receive(int channel, void *bytes, size_t size, int *fds, size_t fd_count)
{
    for (size_t i = 0; i < fd_count; i++)
        fds[i] = -1;
    union control control = {.space = {0}};
    struct iovec part = {bytes, size};
    struct msghdr message = {.msg_iov = &part,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = sizeof control};
    ssize_t received = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));
    /* A peer that ended with something unread gives this once, ahead of what it had sent. */
    if (received < 0 && errno == ECONNRESET)
        received = TEMP_FAILURE_RETRY(recvmsg(channel, &message, MSG_CMSG_CLOEXEC));
    if (received < 0)
        return -errno;

    size_t count = 0;
    if (message.msg_controllen > 0 && control.header.cmsg_type == SCM_RIGHTS)
        count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
    int cut = (message.msg_flags & (MSG_TRUNC | MSG_CTRUNC)) || count > fd_count;
    for (size_t i = 0; i < count; i++) {
        int fd = -1;
        memcpy(&fd, control.space + CMSG_LEN(i * sizeof fd), sizeof fd);
        if (cut)
            close_fd(&fd);
        else
            fds[i] = fd;
    }
    return cut ? -EMSGSIZE : received;
}
