/* `hutch runs` and `hutch allow`. */
#include <string.h>
#include <unistd.h>

#include "commands/commands.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "plan/judge.h"
#include "policy/edit.h"
#include "supervisor/control.h"

/* The status of each run that answers, as a chain of siblings. */
static struct json *running(const struct loader *loader)
{
    struct json *list = arena_alloc(loader->plan->arena, sizeof *list), **end = &list->first;
    list->type = JSON_ARRAY;
    struct strings names = {0};
    folder_list(loader->plan->arena, loader->plan->places->runs, &names);
    for (size_t i = 0; i < names.count; i++)
        if ((*end =
                 control_ask(loader->plan->arena, loader->plan->places, names.items[i], "status")))
            end = &(*end)->next;
    return list;
}

static const char *text(const struct json *object, const char *key)
{
    const struct json *value = json_get(object, key);
    return value && value->text ? value->text : "";
}

int command_runs(const struct loader *loader, const struct arguments *arguments)
{
    if (expect_operands(arguments, 0) < 0)
        return FAILED;
    const struct json *runs = running(loader);
    auto_buffer struct buffer out = {0};
    if (settings_on(loader->settings, "json")) {
        buffer_add_text(&out, "{\"version\":1,\"runs\":");
        json_write(&out, runs, 0);
        buffer_add_text(&out, "}\n");
        return print_buffer(&out);
    }
    if (!runs->first)
        say("no sandbox is running");
    JSON_EACH (run, runs) {
        add_line(&out, "%s  pid %s  %s  %s", text(run, "run"), text(run, "pid"),
                 text(run, "project"),
                 text_join(loader->plan->arena,
                           json_strings(loader->plan->arena, json_get(run, "command")), " "));
        JSON_EACH (refusal, json_get(run, "refused")) {
            bool ported = !text_equal(text(refusal, "port"), "0");
            add_line(&out, "  refused %s%s%s (%s, count %s)", text(refusal, "host"),
                     ported ? ":" : "", ported ? text(refusal, "port") : "",
                     text(refusal, "reason"), text(refusal, "count"));
        }
    }
    return print_buffer(&out);
}

/* The run that was named; else the only one; else this project's only one. */
static int choose_run(const struct loader *loader, const char **chosen)
{
    const char *named = settings_text(loader->settings, "run"), *any = NULL, *here = NULL;
    size_t count = 0, count_here = 0;
    JSON_EACH (run, running(loader)) {
        if (named && !text_equal(text(run, "run"), named))
            continue;
        any = text(run, "run");
        count++;
        if (text_equal(text(run, "project"), loader->plan->places->project))
            here = any, count_here++;
    }
    *chosen = count == 1 ? any : count_here == 1 ? here : NULL;
    if (*chosen || (!count && !named && settings_on(loader->settings, "save")))
        return 0;
    if (count)
        return fail("%zu sandboxes are running; pick one from `hutch runs` with --run ID", count);
    return named ? fail("no run is named %s; see `hutch runs`", named)
                 : fail("no sandbox is running; --save keeps the host for later ones");
}

static int ask_run(const struct loader *loader, const char *run, const char *wish,
                   const char *shown)
{
    struct arena *arena = loader->plan->arena;
    const struct json *reply =
        control_ask(arena, loader->plan->places, run, arena_printf(arena, "allow %s", wish));
    if (!reply || json_string(json_get(reply, "error")))
        return fail("allow %s: %s", shown, reply ? text(reply, "error") : "the run has ended");
    say("allowed %s in the run %s", shown, run);
    return 0;
}

static int deliver(const struct loader *loader, const char *option, const char *value,
                   const char *shown)
{
    const struct plan *plan = loader->plan;
    const char *run = NULL, *wish = text_equal(option, "allow-host")
                                        ? value
                                        : arena_printf(plan->arena, "--%s=%s", option, value);
    if (choose_run(loader, &run) < 0 || (run && ask_run(loader, run, wish, shown) < 0))
        return FAILED;
    if (!settings_on(loader->settings, "save"))
        return 0;
    if (policy_append(plan->arena, plan->places->config_file, option, value) < 0)
        return FAILED;
    say("saved %s in %s", shown, plan->places->config_file);
    return 0;
}

static int allow_host(const struct loader *loader, const char *option, const char *text)
{
    const struct plan *plan = loader->plan;
    uint32_t flags = text_equal(option, "allow-host") ? 0 : HUTCH_PRIVATE;
    struct rule rule;
    const char *why = plan_make_rule(plan, RULE_ALLOW, text, flags, &rule);
    if (why)
        return fail("allow %s: %s", text, why);
    if ((why = judge_host(plan, rule.host, rule.port, flags)))
        return ceiling_refuse(plan->ceiling, "hutch allow", why, "%s", text);
    text = host_and_port(plan->arena, rule.host, rule.port);
    return deliver(loader, option, text, text);
}

static int allow_option(const struct loader *loader, const struct option *option, const char *value)
{
    const struct plan *plan = loader->plan;
    if (list_has(LIST("allow-host", "allow-private-host"), option->name))
        return allow_host(loader, option->name, value);
    /* The core's others are paths, and the run has another working directory. */
    if (!option->plugin)
        value = path_expand(plan->arena, value, plan->places->home, plan->places->project);
    const char *shown = arena_printf(plan->arena, "--%s %s", option->name, value);
    if (!option->plugin && !strchr(value, ':') && access(value, F_OK) < 0)
        return fail_with(errno, "allow %s", shown);
    const char *verdict = ceiling_on_value(plan->ceiling, loader->settings, option,
                                           &(struct value){value, LAYER_TYPED});
    return verdict ? ceiling_refuse(plan->ceiling, "hutch allow", verdict, "%s", shown)
                   : deliver(loader, option->name, value, shown);
}

int command_allow(const struct loader *loader, const struct arguments *arguments)
{
    size_t given = 0;
    for (size_t i = 0; i < loader->settings->count; i++) {
        const struct setting *setting = loader->settings->all[i];
        for (size_t j = 0; setting->option.flags & LIVE && j < setting->count; j++, given++)
            if (allow_option(loader, &setting->option, setting->values[j].text) < 0)
                return FAILED;
    }
    for (size_t i = 0; i < arguments->words.count; i++, given++)
        if (allow_host(loader, "allow-host", arguments->words.items[i]) < 0)
            return FAILED;
    return given ? 0 : expect_operands(arguments, 1);
}
