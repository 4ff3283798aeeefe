/* The sandbox's one network device, through a netlink socket that was made inside. */
#include <errno.h>
#include <linux/rtnetlink.h>
#include <net/if.h>
#include <netlink/attr.h>
#include <netlink/msg.h>

#include "net/gateway.h"

/* The kernel gives it this index in every new namespace. */
enum { LOOPBACK_INDEX = 1 };

static int request(int netlink, int type, void *header, size_t size, const void *local, int length)
{
    int flags = NLM_F_REQUEST | NLM_F_ACK | (local ? NLM_F_CREATE | NLM_F_REPLACE : 0);
    struct nl_msg *message = nlmsg_alloc_simple(type, flags);
    struct {
        struct nlmsghdr header;
        struct nlmsgerr body;
    } reply = {.body.error = -ENOMEM};
    if (message && nlmsg_append(message, header, size, NLMSG_ALIGNTO) == 0 &&
        (!local || nla_put(message, IFA_LOCAL, length, local) == 0) &&
        (send(netlink, nlmsg_hdr(message), nlmsg_hdr(message)->nlmsg_len, 0) < 0 ||
         recv(netlink, &reply, sizeof reply, 0) < 0))
        reply.body.error = -errno;
    nlmsg_free(message);
    return reply.body.error;
}

int loopback_up(int netlink)
{
    struct ifinfomsg link = {
        .ifi_index = LOOPBACK_INDEX, .ifi_flags = IFF_UP, .ifi_change = IFF_UP};
    return request(netlink, RTM_NEWLINK, &link, sizeof link, NULL, 0);
}

int loopback_add(int netlink, const struct in6_addr *address, unsigned prefix)
{
    bool four = IN6_IS_ADDR_V4MAPPED(address);
    struct ifaddrmsg header = {four ? AF_INET : AF_INET6, (uint8_t)prefix, IFA_F_NODAD,
                               RT_SCOPE_UNIVERSE, LOOPBACK_INDEX};
    return request(netlink, RTM_NEWADDR, &header, sizeof header, address->s6_addr + (four ? 12 : 0),
                   four ? 4 : 16);
}
