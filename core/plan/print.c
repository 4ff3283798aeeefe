#include "plan/print.h"

#include <inttypes.h>
#include <string.h>

#include "base/texts.h"

static const char *const mount_names[] = {"bind", "overlay", "tmpfs", "file",
                                          "link", "socket",  "proc",  "devpts"};
static const char *const cover_names[] = {"watch", "shadow", "pin", "mask", "deny"};
static const char *const action_names[] = {"deny", "allow", "intercept"};
static const char *const network_names[] = {"gateway", "host", "none"};

static const char *mount_name(const struct mount *mount)
{
    return mount->flags & HUTCH_DEVICE ? "device" : mount_names[mount->kind];
}

static const char *boolean(bool value)
{
    return value ? "true" : "false";
}

static bool is_set(const struct variable *variable)
{
    return variable->value || variable->prepended.count || variable->appended.count;
}

static void write_files(struct buffer *out, struct arena *arena, const struct plan *plan)
{
    buffer_add_text(out, ",\"mounts\":[");
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        add_object(out, "\"kind\":\"%s\",\"target\":%s,\"source\":%s,\"write\":%s,\"by\":%s",
                   mount_name(mount), quoted(arena, mount->target), quoted(arena, mount->source),
                   boolean(mount->flags & HUTCH_WRITE), quoted(arena, mount->requester.name));
    }
    buffer_add_text(out, "],\"guards\":[");
    for (struct cover *const *at = plan->covers; at && *at; at++)
        add_object(out, "\"kind\":\"%s\",\"path\":%s,\"by\":%s", cover_names[(*at)->kind],
                   quoted(arena, (*at)->path), quoted(arena, (*at)->requester.name));
}

static void write_network(struct buffer *out, struct arena *arena, const struct plan *plan)
{
    buffer_printf(out, "],\"network\":\"%s\",\"rules\":[", network_names[plan->network]);
    for (const struct rule *rule = plan->rules.all; rule && rule->host; rule++)
        add_object(out,
                   "\"action\":\"%s\",\"host\":\"%s\",\"port\":%u,\"private\":%s,\"exact\":%s,"
                   "\"default\":%s,\"by\":%s",
                   action_names[rule->action], rule->host, rule->port,
                   boolean(rule->flags & HUTCH_PRIVATE), boolean(rule->flags & HUTCH_EXACT),
                   boolean(rule->flags & HUTCH_DEFAULT), quoted(arena, rule->by));
    buffer_add_text(out, "],\"ports\":[");
    for (const struct port *port = plan->ports; port < plan->ports + plan->port_count; port++)
        add_object(out, "\"kind\":\"%s\",\"inside\":%u,\"host\":%u,\"by\":%s",
                   port->published ? "publish" : "forward", port->inside, port->host,
                   quoted(arena, port->by));
}

static void write_process(struct buffer *out, struct arena *arena, const struct plan *plan)
{
    buffer_add_text(out, "],\"environment\":[");
    for (struct variable *const *at = plan->variables; at && *at; at++)
        if (is_set(*at))
            add_object(out, "\"name\":%s,\"by\":%s", quoted(arena, (*at)->name),
                       quoted(arena, (*at)->requester.name));
    buffer_add_text(out, "],\"limits\":[");
    for (const struct limit *limit = plan->limits; limit < plan->limits + LIMIT_COUNT; limit++)
        if (limit->by)
            add_object(out, "\"name\":\"%s\",\"value\":%" PRIu64 ",\"by\":%s", limit->name,
                       limit->value, quoted(arena, limit->by));
    buffer_printf(out, "],\"syscalls\":[%s%s%s]", plan->nested ? "\"nested\"" : "",
                  plan->nested && plan->ptrace ? "," : "", plan->ptrace ? "\"ptrace\"" : "");
    buffer_printf(out, ",\"landlock\":%s,\"seccomp\":%s,\"terminal-filter\":%s}",
                  boolean(plan->landlock), boolean(plan->seccomp), boolean(plan->terminal_filter));
}

const char *plan_json(const struct plan *plan)
{
    auto_arena struct arena scratch = {0};
    auto_buffer struct buffer out = {0};
    buffer_printf(&out, "{\"version\":1,\"program\":%s,\"project\":%s,\"command\":%s",
                  quoted(&scratch, plan->program), quoted(&scratch, plan->places->project),
                  quoted_list(&scratch, plan->command));
    if (plan->wrapper.count)
        buffer_printf(&out, ",\"wrapper\":%s", quoted_list(&scratch, plan->wrapper.items));
    buffer_printf(&out, ",\"plugins\":%s", quoted_list(&scratch, strings_list(&plan->plugins)));
    write_files(&out, &scratch, plan);
    write_network(&out, &scratch, plan);
    write_process(&out, &scratch, plan);
    return arena_strdup(plan->arena, out.bytes);
}

struct rows {
    struct buffer *out;
    const char *const *only;
};

PRINTF(4)
static void row(const struct rows *rows, const char *kind, const char *by, const char *format, ...)
{
    if (rows->only && !list_has(rows->only, by))
        return;
    auto_arena struct arena scratch = {0};
    va_list arguments;
    va_start(arguments, format);
    const char *entry = arena_vprintf(&scratch, format, arguments);
    va_end(arguments);
    add_line(rows->out, "%-10s %-60s %s", kind, entry, by);
}

static void write_file_rows(const struct rows *rows, const struct plan *plan)
{
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        bool moved = mount->source && !text_equal(mount->source, mount->target);
        const char *arrow = mount->kind == MOUNT_LINK ? " -> " : " from ";
        row(rows, mount_name(mount), mount->requester.name, "%s%s%s%s", mount->target,
            moved ? arrow : "", moved ? mount->source : "",
            mount->flags & HUTCH_WRITE ? " (writable)" : "");
    }
    for (size_t i = 0; i < plan->cover_count; i++)
        row(rows, cover_names[plan->covers[i]->kind], plan->covers[i]->requester.name, "%s",
            plan->covers[i]->path);
}

static void write_network_rows(const struct rows *rows, const struct plan *plan)
{
    auto_arena struct arena scratch = {0};
    row(rows, "network", "core", "%s", network_names[plan->network]);
    for (size_t i = 0; i < plan->rules.count; i++) {
        const struct rule *rule = &plan->rules.all[i];
        row(rows, action_names[rule->action], rule->by, "%s%s%s",
            host_and_port(&scratch, rule->host, rule->port),
            rule->flags & HUTCH_EXACT ? " (exactly)" : "",
            rule->flags & HUTCH_PRIVATE ? " (private)" : "");
    }
    for (const struct port *port = plan->ports; port < plan->ports + plan->port_count; port++)
        row(rows, port->published ? "publish" : "forward", port->by, "%u inside, %u on the host",
            port->inside, port->host);
}

void plan_write_table(struct buffer *out, const struct plan *plan, const char *const *only)
{
    const struct rows rows = {out, only};
    row(&(struct rows){out}, "KIND", "ASKED FOR BY", "ENTRY");
    row(&rows, "command", "core", "%s", text_join(plan->arena, plan->command, " "));
    if (plan->wrapper.count)
        row(&rows, "wrapper", "a plugin", "%s", text_join(plan->arena, plan->wrapper.items, " "));
    for (size_t i = 0; i < plan->plugins.count; i++)
        row(&rows, "plugin", plan->plugins.items[i], "%s", plan->plugins.items[i]);
    write_file_rows(&rows, plan);
    for (size_t i = 0; i < plan->variable_count; i++)
        if (is_set(plan->variables[i]))
            row(&rows, "variable", plan->variables[i]->requester.name, "%s",
                plan->variables[i]->name);
    write_network_rows(&rows, plan);
    for (const struct limit *limit = plan->limits; limit < plan->limits + LIMIT_COUNT; limit++)
        if (limit->by)
            row(&rows, "limit", limit->by, "%s=%" PRIu64, limit->name, limit->value);
    if (plan->nested)
        row(&rows, "syscalls", plan->nested, "nested");
    if (plan->ptrace)
        row(&rows, "syscalls", plan->ptrace, "ptrace");
    row(&rows, "walls", "core", "seccomp %s, Landlock %s, terminal filter %s",
        plan->seccomp ? "on" : "off", plan->landlock ? "on" : "off",
        plan->terminal_filter ? "on" : "off");
}
