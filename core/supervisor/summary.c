#include "supervisor/summary.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/texts.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"

#define FOLDER "/run/hutch"

static const char *const networks[] = {
    [NETWORK_GATEWAY] = "The network is closed, but for these hosts:",
    [NETWORK_HOST] = "The network is the host's.",
    [NETWORK_NONE] = "There is no network.",
};

static void describe(struct buffer *out, const struct plan *plan)
{
    buffer_add_text(out,
                    "This is a hutch sandbox. Of the user's files, only these can be written:\n");
    for (size_t i = 0; i < plan->mount_count; i++)
        if (mount_shows_host(plan->mounts[i]) && plan->mounts[i]->flags & HUTCH_WRITE)
            add_line(out, "  %s", plan->mounts[i]->target);
    buffer_add_text(out, "These are empty or closed on purpose:\n");
    for (size_t i = 0; i < plan->pattern_count; i++)
        if (plan->patterns[i]->kind >= HUTCH_MASK && plan->patterns[i]->requester.rank >= RANK_USER)
            add_line(out, "  %s", plan->patterns[i]->glob);
    buffer_printf(out, "%s\n", networks[plan->network]);
    for (const struct rule *rule = plan->rules.all; rule && rule->host; rule++)
        if (rule->action != RULE_DENY && !text_equal(rule->host, ANY_HOST))
            add_line(out, "  %s", host_and_port(plan->arena, rule->host, rule->port));
    if (plan->network != NETWORK_NONE)
        buffer_printf(out,
                      "\nThe user can grant more, with no restart, from another terminal:\n"
                      "  hutch allow --run %s HOST | --map PATH | --rw-map PATH | --publish PORT | "
                      "--forward PORT\n\nSince the start:\n",
                      plan->places->run);
}

int summary_write(const struct plan *plan, int root)
{
    const struct mount *below = plan_mount_at(plan, FOLDER "/README");
    if (!below || below->kind != MOUNT_TMPFS)
        return -EEXIST;
    auto_buffer struct buffer text = {0};
    describe(&text, plan);
    /* Nothing runs inside yet, so no link can be in the way. */
    mkdirat(root, &FOLDER[1], 0755);
    int file = openat(root, &FOLDER "/README"[1],
                      O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0444);
    if (file >= 0)
        file_write_all(file, text.bytes, text.size);
    return file < 0 ? -errno : file;
}

void summary_add(int summary, const char *format, ...)
{
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer line = {0};
    va_list arguments;
    va_start(arguments, format);
    add_line(&line, "  %s", arena_vprintf(&scratch, format, arguments));
    va_end(arguments);
    if (summary >= 0)
        file_write_all(summary, line.bytes, line.size);
}
