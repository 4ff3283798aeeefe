#include "plan/sockets.h"

#include <linux/sock_diag.h>
#include <linux/unix_diag.h>
#include <netlink/attr.h>
#include <netlink/msg.h>
#include <stdalign.h>
#include <string.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"

enum { LIST_MAX = 256 << 20, BATCH_SIZE = 32 << 10 };

static int ask_kernel(struct arena *arena, struct strings *paths)
{
    const struct {
        struct nlmsghdr header;
        struct unix_diag_req body;
    } request = {{sizeof request, SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP},
                 {AF_UNIX, .udiag_states = UINT32_MAX, .udiag_show = UDIAG_SHOW_NAME}};
    auto_close int netlink = socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG);
    if (netlink < 0 || send(netlink, &request, sizeof request, 0) < 0)
        return -errno;
    alignas(struct nlmsghdr) char batch[BATCH_SIZE];
    for (int left; (left = (int)recv(netlink, batch, sizeof batch, 0)) > 0;) {
        for (struct nlmsghdr *at = (void *)batch; nlmsg_ok(at, left); at = nlmsg_next(at, &left)) {
            if (at->nlmsg_type == NLMSG_DONE || at->nlmsg_type == NLMSG_ERROR)
                return *(const int *)nlmsg_data(at);
            struct nlattr *name = nlmsg_find_attr(at, sizeof(struct unix_diag_msg), UNIX_DIAG_NAME);
            if (name && *(const char *)nla_data(name) == '/')
                strings_add(arena, paths, arena_copy(arena, nla_data(name), (size_t)nla_len(name)));
        }
    }
    return -EIO;
}

static int read_proc(struct arena *arena, struct strings *paths)
{
    char *text = NULL;
    int result = file_read(arena, "/proc/net/unix", 0, LIST_MAX, &text, NULL);
    while (result == 0 && text) {
        char *line = strsep(&text, "\n"), *path = line + strcspn(line, "/@");
        if (*path == '/' && path > line && path[-1] == ' ')
            strings_add(arena, paths, path);
    }
    return result;
}

/* The file takes a millisecond on a desktop, but not every kernel has the quicker interface. */
int sockets_list(struct arena *arena, struct strings *paths)
{
    return ask_kernel(arena, paths) == 0 ? 0 : read_proc(arena, paths);
}
