/* Resource limits, and which walls are asked for. */
#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/resource.h>

#include "helpers/cleanup.h"
#include "plan/stages.h"

#define NO_LIMIT UINT64_MAX

static const struct limit usual[LIMIT_COUNT] = {
    [LIMIT_NPROC] = {"nproc", RLIMIT_NPROC, 8192, "core"},
    [LIMIT_NOFILE] = {"nofile", RLIMIT_NOFILE, 1 << 20, "core"},
    [LIMIT_CORE] = {"core", RLIMIT_CORE, 0, "core"},
    [LIMIT_FSIZE] = {"fsize", RLIMIT_FSIZE},
    [LIMIT_CPU] = {"cpu", RLIMIT_CPU},
    [LIMIT_AS] = {"as", RLIMIT_AS},
    [LIMIT_STACK] = {"stack", RLIMIT_STACK},
    [LIMIT_TMP] = {"tmp", -1},
    [LIMIT_TIMEOUT] = {"timeout", -1},
    [LIMIT_MEMORY] = {"memory", -1},
    [LIMIT_MILLICPUS] = {"millicpus", -1},
};

/* A whole number with an optional K, M, G or T; or "unlimited". */
static bool parse_amount(const char *text, uint64_t *amount)
{
    static const char units[] = "KMGT";
    auto_arena struct arena scratch = {0};
    size_t digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(units, toupper((unsigned char)text[digits])) : NULL;
    unsigned shift = unit ? 10 * (unsigned)(unit - units + 1) : 0;
    *amount = NO_LIMIT;
    if (text_equal(text, "unlimited"))
        return true;
    if (!list_has(LIST("", "B", "iB"), text + digits + (unit != NULL)) ||
        !text_number(arena_copy(&scratch, text, digits), (uint64_t)INT64_MAX >> shift, amount))
        return false;
    *amount <<= shift;
    return true;
}

static bool parse_thousandths(const char *text, uint64_t *amount)
{
    char *end = NULL;
    double number = strtod(text, &end);
    if (!isdigit((unsigned char)*text) || *end || number > 1e9)
        return false;
    *amount = (uint64_t)(number * 1000);
    return *amount > 0 || number == 0;
}

static void set_limit(struct limit *limit, const struct value *value, uint64_t amount)
{
    /* The organisation's replaces a default, but only ever lowers what a user chose. */
    bool lowers_only = value->layer == LAYER_UNTRUSTED ||
                       (value->layer == LAYER_ORGANISATION && !text_equal(limit->by, "core"));
    if (lowers_only && amount >= (limit->by ? limit->value : NO_LIMIT))
        return;
    limit->value = amount;
    limit->by = amount == NO_LIMIT ? NULL : value->origin;
}

static int add_rlimit(struct plan *plan, const struct value *value)
{
    const char *equals = strchrnul(value->text, '=');
    for (struct limit *limit = plan->limits; limit <= &plan->limits[LIMIT_TMP]; limit++) {
        uint64_t amount = 0;
        if (strlen(limit->name) != (size_t)(equals - value->text) ||
            strncasecmp(limit->name, value->text, strlen(limit->name)) != 0)
            continue;
        if (!*equals || !parse_amount(equals + 1, &amount) ||
            (limit == &plan->limits[LIMIT_TMP] && amount == 0))
            break;
        set_limit(limit, value, amount);
        return 0;
    }
    return fail("--rlimit %s (%s): expected NAME=N, where NAME is nproc, nofile, core, fsize, "
                "cpu, as, stack or tmp",
                value->text, value->origin);
}

/* For these, 0 means no limit. */
static int add_amount(struct limit *limit, const struct setting *setting,
                      bool (*parse)(const char *text, uint64_t *amount))
{
    EACH_VALUE (value, setting) {
        uint64_t amount = 0;
        if (!parse(value->text, &amount))
            return fail("--%s %s (%s): expected %s, a number", setting->option.name, value->text,
                        value->origin, setting->option.value_name);
        set_limit(limit, value, amount ? amount : NO_LIMIT);
    }
    return 0;
}

static bool parse_seconds(const char *text, uint64_t *amount)
{
    return text_number(text, UINT32_MAX, amount);
}

int plan_limits(struct plan *plan, const struct settings *settings)
{
    plan->seccomp = settings_on(settings, "seccomp");
    plan->landlock = settings_on(settings, "landlock");
    plan->landlock_required = plan->landlock && settings_find(settings, "landlock")->count;
    plan->renames_host = !*plan_topic(plan, "keep-hostname");
    plan->terminal_filter = !settings_on(settings, "terminal-passthrough");
    if (plan->landlock_required && plan->nested)
        return fail("--landlock asks for the file rules that nested sandboxes cannot have; add "
                    "--no-nested");

    memcpy(plan->limits, usual, sizeof usual);
    EACH_VALUE (value, settings_find(settings, "rlimit"))
        if (add_rlimit(plan, value) < 0)
            return FAILED;
    struct limit *limits = plan->limits;
    if (add_amount(&limits[LIMIT_TIMEOUT], settings_find(settings, "timeout"), parse_seconds) < 0 ||
        add_amount(&limits[LIMIT_MEMORY], settings_find(settings, "memory"), parse_amount) < 0)
        return FAILED;
    return add_amount(&limits[LIMIT_MILLICPUS], settings_find(settings, "cpus"), parse_thousandths);
}

int plan_open_syscalls(struct plan *plan, struct requester requester, const char *group)
{
    const char *verdict = ceiling_on_option(plan->ceiling, group);
    if (verdict || (verdict = ceiling_on_plugin_by_name(plan->ceiling, group)))
        return ceiling_refuse(plan->ceiling, requester.name, verdict, "--%s", group);
    bool nested = text_equal(group, "nested");
    /* Mapping uid 0 in a new user namespace takes a capability, and none is left inside. */
    if (nested && getuid() == 0)
        return fail("%s: root cannot nest sandboxes; run hutch as an ordinary user",
                    requester.name);
    *(nested ? &plan->nested : &plan->ptrace) = requester.name;
    return 0;
}
