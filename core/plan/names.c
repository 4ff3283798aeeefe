/* The files in /etc that tell programs the names of hosts and users. */
#include <grp.h>
#include <string.h>
#include <sys/utsname.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "plan/stages.h"

/* The host replaces these files by rename, which drops any mount on them. A cover comes back. */
static void replace(struct plan *plan, const char *path, const char *text)
{
    plan_cover(plan, CORE, path, HUTCH_PIN)->contents = (struct contents){text, strlen(text)};
}

static void append(struct plan *plan, const char *path, const char *line)
{
    const char *text = text_of_file(plan->arena, path),
               *gap = !*text || text_ends(text, "\n") ? "" : "\n";
    replace(plan, path, arena_printf(plan->arena, "%s%s%s", text, gap, line));
}

/* Other sources of host names are daemons, whose sockets are not inside. */
static void use_plain_lookups(struct plan *plan)
{
    struct strings lines =
        text_split(plan->arena, text_of_file(plan->arena, "/etc/nsswitch.conf"), "\n");
    bool changed = false;
    for (size_t i = 0; i < lines.count; i++) {
        struct strings words = text_split(plan->arena, lines.items[i], " \t:");
        if (!words.count || !text_equal(words.items[0], "hosts"))
            continue;
        changed |= !text_equal(text_join(plan->arena, words.items, " "), "hosts files dns");
        lines.items[i] = "hosts: files dns";
    }
    strings_add(plan->arena, &lines, "");
    if (changed)
        replace(plan, "/etc/nsswitch.conf", text_join(plan->arena, lines.items, "\n"));
}

/* A user from LDAP or SSSD would be unknown inside, for the same reason. */
static void add_user(struct plan *plan)
{
    if (!plan->places->passwd_line)
        return;
    const struct group *group = getgrgid(getgid());
    const char *line = arena_printf(plan->arena, "%s:x:%u:\n",
                                    group ? group->gr_name : plan->places->user, getgid());
    append(plan, "/etc/passwd", plan->places->passwd_line);
    append(plan, "/etc/group", line);
}

void plan_names(struct plan *plan)
{
    use_plain_lookups(plan);
    add_user(plan);
    struct utsname host = {.nodename = INSIDE_HOSTNAME};
    if (*plan_topic(plan, "keep-hostname"))
        uname(&host);
    const char *own = arena_printf(plan->arena, "127.0.0.1 %s\n", host.nodename);
    if (plan->network == NETWORK_HOST) {
        append(plan, "/etc/hosts", own);
        replace(plan, "/etc/resolv.conf", text_of_file(plan->arena, "/etc/resolv.conf"));
        return;
    }
    replace(plan, "/etc/hosts",
            arena_printf(plan->arena, "127.0.0.1 localhost\n::1 localhost ip6-localhost\n%s", own));
    replace(plan, "/etc/resolv.conf", "nameserver " DNS_ADDRESS "\n");
}
