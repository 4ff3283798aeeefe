/* Records every event of a run in a signed log. */
#include <sys/utsname.h>

#include "command.h"
#include "fold.h"
#include "writer.h"

enum { FLUSH_MS = 10000, ROTATE_KIB_MAX = 256 * 1024 };

struct audit {
    struct writer writer;
    struct fold fold;
    bool begun;
};

static int32_t read_setting(hutch *h, const char *option, uint64_t least, uint64_t most,
                            uint64_t *number)
{
    if (text_number(hutch_value(h, option), most, number) && *number >= least)
        return 0;
    return hutch_fail(h, "--%s takes a number from %u to %u", option, (unsigned)least,
                      (unsigned)most);
}

/* A collector gets records from many machines, often through relays that rewrite the header. */
static const char *describe_author(hutch *h)
{
    struct utsname machine = {0};
    uname(&machine);
    auto_buffer struct buffer out = {0};
    buffer_add_text(&out, "\"user\":");
    buffer_add_json(&out, hutch_fact(h, "user"));
    buffer_printf(&out, ",\"uid\":%u,\"machine\":", getuid());
    buffer_add_json(&out, machine.nodename);
    return arena_strdup(hutch_arena(h), out.bytes);
}

static int32_t plan(hutch *h)
{
    /* A launch that is refused for --no-audit-log is logged too. */
    if (hutch_option_source(h, "audit-log") != HUTCH_UNSET && !hutch_enabled(h, "audit-log") &&
        !(hutch_enabled(h, "audit-syslog") && list_has(hutch_facts(h, "enforced"), "audit-syslog")))
        return 0;
    struct audit *audit = arena_alloc(hutch_arena(h), sizeof *audit);
    struct writer *writer = &audit->writer;
    if (read_setting(h, "audit-rotate", 1, ROTATE_KIB_MAX, &writer->settings.file_size) < 0 ||
        read_setting(h, "audit-keep", 2, LOG_FILES_MAX, &writer->settings.files) < 0)
        return -ECANCELED;
    writer->settings.file_size *= 1024;
    writer->settings.run = hutch_fact(h, "run");
    writer->settings.author = describe_author(h);
    writer->folder = hutch_fact(h, "state");
    const char *socket = hutch_value(h, "audit-syslog");
    if (hutch_enabled(h, "audit-syslog"))
        writer->syslog = socket ? hutch_path(h, socket) : "/dev/log";
    h->data = audit;
    return 0;
}

static int32_t tick(hutch *h, void *data)
{
    struct audit *audit = data;
    auto_arena struct arena scratch = {0};
    struct strings due = {0};
    fold_flush(&audit->fold, &scratch, &due);
    hutch_after(h, FLUSH_MS, tick, audit);
    return writer_add(h, &audit->writer, &due);
}

static int32_t prepare(hutch *h)
{
    return h->data ? hutch_after(h, FLUSH_MS, tick, h->data) : 0;
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    /* This one comes in place of a launch, perhaps before any plan. */
    if (text_equal(type, "forbidden") && !h->data && plan(h) < 0)
        return -ECANCELED;
    struct audit *audit = h->data;
    if (!audit)
        return 0;
    if (sodium_init() < 0)
        return hutch_fail(h, "libsodium did not start");
    auto_arena struct arena scratch = {0};
    struct json_error error = {0};
    const struct json *fields = json_parse(&scratch, json, strlen(json), &error);
    if (!fields)
        return hutch_fail(h, "the event \"%s\" cannot be recorded: %s", type, error.message);
    struct strings due = {0};
    if (text_equal(type, "exited"))
        fold_flush(&audit->fold, &scratch, &due);
    fold_add(&audit->fold, type, fields, &scratch, &due);
    bool first = !audit->begun && due.count;
    audit->begun |= first;
    return (first ? writer_add_now : writer_add)(h, &audit->writer, &due);
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .event = event, .command = audit_command)
