/* --help in its forms, all made from the option tables, and --version. */
#include <string.h>

#include "commands/commands.h"

enum { NAME_WIDTH = 30, USAGE_WIDTH = 43, LINE_WIDTH = 80 };

static bool has_twin(const struct option *option)
{
    return (option->type == OPTION_SWITCH || option->type == OPTION_OPTIONAL) &&
           !(option->flags & ONLY_TYPED);
}

static const char *value_form(struct arena *arena, const struct option *option)
{
    if (option->type == OPTION_SWITCH)
        return "";
    return option->type == OPTION_OPTIONAL ? arena_printf(arena, "[=%s]", option->value_name)
                                           : option->value_name;
}

static const char *spelling(struct arena *arena, const struct option *option)
{
    bool on = has_twin(option) && text_equal(option->fallback, "true");
    bool spaced = option->type == OPTION_VALUE || option->type == OPTION_LIST;
    return arena_printf(arena, "--%s%s%s%s", on ? "[no-]" : "", option->name, spaced ? " " : "",
                        value_form(arena, option));
}

static bool is_listed(const struct option *option)
{
    return !(option->flags & (HIDDEN | ONLY_IN_FILE));
}

/* In two screens, plugins' options can only be named. */
static void write_plugin_names(struct buffer *out, const struct settings *settings)
{
    size_t column = LINE_WIDTH;
    for (size_t i = 0; i < settings->count; i++) {
        const struct option *option = &settings->all[i]->option;
        if (!option->plugin || !is_listed(option))
            continue;
        if (column == LINE_WIDTH)
            buffer_add_text(out, "Plugins (--help=all explains each)");
        size_t width = strlen(option->name) + strlen(" --");
        if (column + width >= LINE_WIDTH)
            buffer_add_text(out, "\n "), column = 1;
        buffer_printf(out, " --%s", option->name);
        column += width;
    }
    buffer_add_text(out, column == LINE_WIDTH ? "" : "\n");
}

static void write_usage(struct buffer *out, const struct settings *settings, bool all)
{
    add_line(out, "Usage: hutch [OPTIONS] [--] [COMMAND [ARG...]]");
    add_line(out, "Runs it with this folder writable, an empty home and a closed network.");
    const char *group = NULL;
    for (size_t i = 0; i < settings->count; i++) {
        const struct option *option = &settings->all[i]->option;
        if (!is_listed(option) || (option->plugin && !all))
            continue;
        if (!text_equal(group, option->group))
            add_line(out, "%s", group = option->group);
        add_line(out, "  %-*s %s", NAME_WIDTH, spelling(settings->arena, option), option->help);
    }
    if (!all)
        write_plugin_names(out, settings);
    add_line(out, "Subcommands");
    for (const struct subcommand_syntax *syntax = subcommand_syntax; syntax->name; syntax++)
        add_line(out, "  %-*s %s", USAGE_WIDTH,
                 arena_printf(settings->arena, "%s %s", syntax->name, syntax->usage), syntax->help);
    add_line(out,
             "Each switch has a --no- twin, and a policy key has its option's name: hutch(1).");
}

static void add_word(struct buffer *out, const char *prefix, const char *const columns[static 3])
{
    buffer_add_text(out, prefix);
    for (int i = 0; i < 3; i++) {
        buffer_add_printable(out, columns[i]);
        buffer_add_text(out, i < 2 ? "\t" : "\n");
    }
}

static void write_words(struct buffer *out, const struct settings *settings)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct option *option = &settings->all[i]->option;
        if (option->flags & (option->plugin ? HIDDEN : ONLY_IN_FILE))
            continue;
        add_word(out, "--", LIST(option->name, value_form(settings->arena, option), option->help));
        if (has_twin(option))
            add_word(out, "--no-",
                     LIST(option->name, "",
                          arena_printf(settings->arena, "turn off --%s", option->name)));
    }
    for (const struct subcommand_syntax *syntax = subcommand_syntax; syntax->name; syntax++)
        add_word(out, "", LIST(syntax->name, syntax->usage, syntax->help));
}

static const char *project_power(const struct option *option)
{
    if (option->flags & LIMIT)
        return "lower it";
    if (option->flags & TIGHTENS_ON)
        return option->type == OPTION_LIST ? "add to it" : "turn it on";
    return option->flags & TIGHTENS_OFF ? "turn it off" : "";
}

static void write_reference(struct buffer *out, const struct settings *settings)
{
    add_line(out, "| Option | Meaning | Default | An untrusted project may | Plugin |");
    add_line(out, "|---|---|---|---|---|");
    for (size_t i = 0; i < settings->count; i++) {
        const struct option *option = &settings->all[i]->option;
        if (!(option->flags & HIDDEN))
            add_line(out, "| `%s`%s | %s | %s | %s | %s |",
                     option->flags & ONLY_IN_FILE ? option->name
                                                  : spelling(settings->arena, option),
                     option->flags & ONLY_IN_FILE ? " (in files)" : "", option->help,
                     option->fallback ? option->fallback : "", project_power(option),
                     option->plugin ? option->plugin : "");
    }
}

int command_help(const struct settings *settings)
{
    const char *form = settings_text(settings, "help");
    auto_buffer struct buffer out = {0};
    if (!settings_on(settings, "help"))
        add_line(&out, "hutch " VERSION);
    else if (text_equal(form, "true") || text_equal(form, "all"))
        write_usage(&out, settings, text_equal(form, "all"));
    else if (text_equal(form, "words"))
        write_words(&out, settings);
    else if (text_equal(form, "reference"))
        write_reference(&out, settings);
    else if (text_equal(form, "schema"))
        schema_write(&out, settings);
    else
        return fail("--help=%s: the forms are all, reference, schema and words", form);
    return print_buffer(&out);
}
