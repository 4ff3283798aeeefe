#include "plan/print.h"

#include <inttypes.h>
#include <string.h>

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

static void add_member(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "\"%s\":", key);
    buffer_add_json(out, text);
    buffer_add_text(out, ",");
}

static void begin_entry(struct buffer *out)
{
    buffer_add_text(out, out->bytes[out->size - 1] == '[' ? "{" : ",{");
}

static void end_entry(struct buffer *out, const char *by)
{
    add_member(out, "by", by);
    out->bytes[out->size - 1] = '}';
}

static void write_files(struct buffer *out, const struct plan *plan)
{
    buffer_add_text(out, ",\"mounts\":[");
    for (size_t i = 0; i < plan->mount_count; i++) {
        const struct mount *mount = plan->mounts[i];
        begin_entry(out);
        add_member(out, "kind", mount_name(mount));
        add_member(out, "target", mount->target);
        add_member(out, "source", mount->source);
        buffer_printf(out, "\"write\":%s,", boolean(mount->flags & HUTCH_WRITE));
        end_entry(out, mount->requester.name);
    }
    buffer_add_text(out, "],\"guards\":[");
    for (size_t i = 0; i < plan->cover_count; i++) {
        begin_entry(out);
        add_member(out, "kind", cover_names[plan->covers[i]->kind]);
        add_member(out, "path", plan->covers[i]->path);
        end_entry(out, plan->covers[i]->requester.name);
    }
    buffer_add_text(out, "]");
}

static void write_network(struct buffer *out, const struct plan *plan)
{
    buffer_printf(out, ",\"network\":\"%s\",\"rules\":[", network_names[plan->network]);
    for (size_t i = 0; i < plan->rules.count; i++) {
        const struct rule *rule = &plan->rules.all[i];
        begin_entry(out);
        add_member(out, "action", action_names[rule->action]);
        add_member(out, "host", rule->host);
        buffer_printf(out, "\"port\":%u,\"private\":%s,\"exact\":%s,", rule->port,
                      boolean(rule->flags & HUTCH_PRIVATE), boolean(rule->flags & HUTCH_EXACT));
        buffer_printf(out, "\"default\":%s,", boolean(rule->flags & HUTCH_DEFAULT));
        end_entry(out, rule->by);
    }
    buffer_add_text(out, "],\"ports\":[");
    for (size_t i = 0; i < plan->port_count; i++) {
        const struct port *port = &plan->ports[i];
        begin_entry(out);
        add_member(out, "kind", port->published ? "publish" : "forward");
        buffer_printf(out, "\"inside\":%u,\"host\":%u,", port->inside, port->host);
        end_entry(out, port->by);
    }
    buffer_add_text(out, "]");
}

static void write_process(struct buffer *out, const struct plan *plan)
{
    buffer_add_text(out, ",\"environment\":[");
    for (size_t i = 0; i < plan->variable_count; i++) {
        if (!is_set(plan->variables[i]))
            continue;
        begin_entry(out);
        add_member(out, "name", plan->variables[i]->name);
        end_entry(out, plan->variables[i]->requester.name);
    }
    buffer_add_text(out, "],\"limits\":[");
    for (const struct limit *limit = plan->limits; limit < plan->limits + LIMIT_COUNT; limit++) {
        if (!limit->by)
            continue;
        begin_entry(out);
        buffer_printf(out, "\"name\":\"%s\",\"value\":%" PRIu64 ",", limit->name, limit->value);
        end_entry(out, limit->by);
    }
    buffer_printf(out, "],\"syscalls\":[%s%s%s]", plan->nested ? "\"nested\"" : "",
                  plan->nested && plan->ptrace ? "," : "", plan->ptrace ? "\"ptrace\"" : "");
    buffer_printf(out, ",\"landlock\":%s,\"seccomp\":%s,\"terminal-filter\":%s",
                  boolean(plan->landlock), boolean(plan->seccomp), boolean(plan->terminal_filter));
}

void plan_write_json(struct buffer *out, const struct plan *plan)
{
    buffer_add_text(out, "{\"version\":1,");
    add_member(out, "program", plan->program);
    add_member(out, "project", plan->places->project);
    buffer_add_text(out, "\"command\":");
    buffer_add_json_list(out, plan->command);
    if (plan->wrapper.count) {
        buffer_add_text(out, ",\"wrapper\":");
        buffer_add_json_list(out, plan->wrapper.items);
    }
    buffer_add_text(out, ",\"plugins\":");
    buffer_add_json_list(out, strings_list(&plan->plugins));
    write_files(out, plan);
    write_network(out, plan);
    write_process(out, plan);
    buffer_add_text(out, "}");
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
    buffer_add_printable(rows->out, arena_printf(&scratch, "%-10s %-60s %s", kind, entry, by));
    buffer_add_text(rows->out, "\n");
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
