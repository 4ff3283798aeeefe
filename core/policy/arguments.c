#include "policy/arguments.h"

#include <string.h>

#include "base/report.h"

const struct subcommand_syntax subcommand_syntax[] = {
    {"status", OPERANDS_COMMAND, "[COMMAND]", "show each setting and where it came from"},
    {"doctor", OPERANDS_MIXED, "[--policy FILE]", "try this machine's walls, or check a policy"},
    {"trust", OPERANDS_MIXED, "[--revoke]", "let the project's policy file grant things"},
    {"plugins", OPERANDS_MIXED, "[show | check | new | run ...]",
     "list, inspect or start a plugin"},
    {"runs", OPERANDS_MIXED, "", "list running sandboxes and their refusals"},
    {"allow", OPERANDS_MIXED, "HOST... [--run ID] [--save]",
     "open a host, --map or --publish while running"},
    {"audit", OPERANDS_VERBATIM, "show | verify | key", "read the audit log"},
    {"review", OPERANDS_VERBATIM, "list | diff | apply | undo | discard", "decide on held changes"},
    {0},
};

struct parser {
    struct settings *settings;
    const struct table *spellings;
    const char *const *next;
    bool scouting;
};

enum spelling { KEPT, REPLACED, DROPPED };

/* Replaces the next word if a plugin knows it as another spelling. */
static enum spelling respell(struct parser *parser)
{
    struct arena *arena = parser->settings->arena;
    size_t length = strcspn(*parser->next, "=");
    const char *name = arena_copy(arena, *parser->next, length), *value = *parser->next + length;
    const struct json *replacement = table_get(parser->spellings, name);
    if (!replacement || (text_after(name, "--") && settings_find(parser->settings, name + 2)))
        return KEPT;
    struct strings words = {0};
    for (const char *const *word = json_strings(arena, replacement); *word; word++)
        strings_add(arena, &words, word[1] ? *word : arena_printf(arena, "%s%s", *word, value));
    size_t count = words.count;
    while (*++parser->next)
        strings_add(arena, &words, *parser->next);
    parser->next = strings_list(&words);
    return count ? REPLACED : DROPPED;
}

static int unknown_option(const struct parser *parser, const char *word, const char *name)
{
    const struct settings *settings = parser->settings;
    const char *positive = text_after(name, "no-") ? name + 3 : name;
    const char *lacking = settings_lacking(settings, positive);
    if (parser->scouting || (lacking && positive != name))
        return 0;
    if (lacking)
        return fail("--%s needs %s", name, lacking);
    const char *hint = suggestion(settings->arena, positive == name ? "--" : "--no-", positive,
                                  settings_names(settings, ONLY_IN_FILE | HIDDEN));
    if (!text_after(word, "--"))
        return fail("unknown option %s; see hutch --help", word);
    return fail("unknown option --%s%s", name, *hint ? hint : "; see hutch --help");
}

static int take_option(struct parser *parser)
{
    struct arena *arena = parser->settings->arena;
    const char *word = *parser->next++;
    word = text_equal(word, "-h") ? "--help" : word;
    const char *start = text_after(word, "--") ? word + 2 : word, *equals = strchr(start, '=');
    const char *name = arena_copy(arena, start, strcspn(start, "="));

    struct setting *setting = settings_find(parser->settings, name);
    bool negated = !setting && text_after(name, "no-");
    if (negated)
        setting = settings_find(parser->settings, name + 3);
    if (!setting || setting->option.flags & ONLY_IN_FILE)
        return unknown_option(parser, word, name);

    enum option_type type = setting->option.type;
    const char *text = equals ? equals + 1 : negated ? "false" : "true";
    if (type == OPTION_VALUE || type == OPTION_LIST) {
        if (negated)
            return fail("--%s is not a switch, so there is no --%s", name + 3, name);
        if (!equals && !*parser->next)
            return fail("--%s needs a value: %s", name, setting->option.value_name);
        text = equals ? text : *parser->next++;
    } else if (equals && (negated || type == OPTION_SWITCH)) {
        return fail("--%s takes no value", name);
    }
    if (!*text)
        return fail("--%s needs a value: %s", name, setting->option.value_name);
    setting_add(arena, setting, (struct value){text, LAYER_TYPED, "command line"});
    return 0;
}

static const struct subcommand_syntax *find_subcommand(const char *word)
{
    for (const struct subcommand_syntax *syntax = subcommand_syntax; syntax->name; syntax++)
        if (text_equal(syntax->name, word))
            return syntax;
    return NULL;
}

/* Takes a word that is no option. Returns whether options may still follow. */
static bool take_word(struct parser *parser, struct arguments *arguments)
{
    const struct subcommand_syntax *current = find_subcommand(arguments->subcommand);
    const char *word = *parser->next++;
    if (!current && (current = find_subcommand(word))) {
        arguments->subcommand = current->name;
        return current->operands != OPERANDS_VERBATIM;
    }
    strings_add(parser->settings->arena, &arguments->words, word);
    bool plugin_named = arguments->words.count == 2 && text_equal(*arguments->words.items, "run");
    return current && current->operands == OPERANDS_MIXED && !plugin_named;
}

static int check_owners(const struct settings *settings, const char *subcommand)
{
    for (size_t i = 0; i < settings->count; i++) {
        const struct option *option = &settings->all[i]->option;
        if (settings->all[i]->count && !option->plugin && find_subcommand(option->group) &&
            !text_equal(option->group, subcommand))
            return fail("--%s belongs to `hutch %s`", option->name, option->group);
    }
    return 0;
}

int arguments_parse(struct settings *settings, const struct table *spellings,
                    const char *const *words, bool scouting, struct arguments *arguments)
{
    struct parser parser = {settings, spellings, words, scouting};
    *arguments = (struct arguments){0};
    while (*parser.next) {
        if (respell(&parser) == DROPPED)
            continue;
        if (text_equal(*parser.next, "--")) {
            parser.next++;
            break;
        }
        if ((*parser.next)[0] != '-' || (*parser.next)[1] == '\0') {
            if (!take_word(&parser, arguments))
                break;
        } else if (take_option(&parser) < 0) {
            return FAILED;
        }
    }
    while (*parser.next)
        strings_add(settings->arena, &arguments->words, *parser.next++);
    return check_owners(settings, arguments->subcommand);
}
