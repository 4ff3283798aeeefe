#include "policy/settings.h"

#include <string.h>

#include "base/report.h"
#include "bundled.h"
#include "helpers/cleanup.h"

#define FILES .group = "Files"
#define ENVIRONMENT .group = "Environment"
#define NETWORK .group = "Network"
#define WALLS .group = "Walls and limits"
#define GENERAL .group = "General"

/* clang-format off */
static const struct option core_options[] = {
    {"map", OPTION_LIST, GRANTABLE | LIVE, "PATH[:DEST]", "show a host path, read-only", FILES},
    {"rw-map", OPTION_LIST, GRANTABLE | LIVE, "PATH[:DEST]", "show a host path, writable", FILES,
     .counts_as = "map"},
    {"mask", OPTION_LIST, TIGHTENS_ON | GRANTABLE, "GLOB", "show matching files as empty", FILES},
    {"mask-except", OPTION_LIST, 0, "GLOB", "exempt matching files from --mask", FILES},
    {"deny-path", OPTION_LIST, TIGHTENS_ON | GRANTABLE, "GLOB", "refuse access to matching files", FILES},
    {"deny-path-except", OPTION_LIST, 0, "GLOB", "exempt matching files from --deny-path", FILES},
    {"private-home", OPTION_SWITCH, TIGHTENS_ON, NULL,
     "an empty home, not a read-only view of yours", "true", FILES, .counts_as = "map"},

    {"env", OPTION_LIST, IMPLIABLE, "NAME[=VALUE]", "pass or set a variable", ENVIRONMENT},
    {"env-from-file", OPTION_LIST, IMPLIABLE, "FILE", "set variables from a dotenv file", ENVIRONMENT,
     .counts_as = "env"},
    {"inherit-env", OPTION_SWITCH, TIGHTENS_OFF | IMPLIABLE, NULL, "pass every variable", ENVIRONMENT,
     .counts_as = "env"},

    {"allow-host", OPTION_LIST, IMPLIABLE | LIVE, "HOST[:PORT]", "allow a host and its subdomains", NETWORK},
    {"allow-private-host", OPTION_LIST, IMPLIABLE | LIVE, "HOST[:PORT]",
     "the same, at a private address too", NETWORK, .counts_as = "allow-host"},
    {"deny-host", OPTION_LIST, TIGHTENS_ON | IMPLIABLE, "HOST[:PORT]",
     "refuse a host, whoever allows it", NETWORK, .excludes = "network"},
    {"network", OPTION_SWITCH, TIGHTENS_OFF | IMPLIABLE, NULL,
     "share the host's; --no-network: no default hosts", NETWORK},
    {"gateway-range", OPTION_VALUE, IMPLIABLE, "CIDR",
     "the addresses that names get inside", "198.18.0.0/15", NETWORK},

    {"lockdown", OPTION_SWITCH, TIGHTENS_ON, NULL, "read-only project, no network, no defaults", WALLS},
    {"landlock", OPTION_SWITCH, TIGHTENS_ON, NULL, "Landlock; if given, all of it is required", "true", WALLS,
     .excludes = "nested"},
    {"seccomp", OPTION_SWITCH, TIGHTENS_ON, NULL, "the system call filter", "true", WALLS},
    {"terminal-passthrough", OPTION_SWITCH, TIGHTENS_OFF, NULL, "do not filter terminal output", WALLS},
    {"rlimit", OPTION_LIST, LIMIT | IMPLIABLE, "NAME=N", "nproc, nofile, core, fsize, cpu, as, stack, tmp", WALLS},
    {"timeout", OPTION_VALUE, LIMIT | IMPLIABLE, "SECONDS", "end the command after this long", WALLS},
    {"memory", OPTION_VALUE, LIMIT | IMPLIABLE, "SIZE", "limit all memory inside, such as 4G", WALLS},
    {"cpus", OPTION_VALUE, LIMIT | IMPLIABLE, "N", "limit processor time, such as 1.5", WALLS},

    {"config", OPTION_LIST, ONLY_TYPED, "FILE", "read one more policy file", GENERAL},
    {"clean", OPTION_SWITCH, ONLY_TYPED, NULL, "ignore the project's policy file", GENERAL},
    {"init", OPTION_SWITCH, ONLY_TYPED, NULL, "write a starter .hutch.json", GENERAL},
    {"plugin-dir", OPTION_LIST, NOT_FROM_PROJECT, "DIR", "look for plugins there too", GENERAL},
    {"dry-run", OPTION_SWITCH, ONLY_TYPED, NULL, "print the plan and run nothing", GENERAL},
    {"json", OPTION_SWITCH, ONLY_TYPED, NULL, "print JSON", GENERAL},
    {"status-fd", OPTION_VALUE, ONLY_TYPED, "N", "write events to a descriptor, as JSON Lines", GENERAL},
    {"quiet", OPTION_SWITCH, 0, NULL, "print only warnings and errors", GENERAL},
    {"verbose", OPTION_SWITCH, 0, NULL, "print details too", GENERAL},
    {"help", OPTION_OPTIONAL, ONLY_TYPED, "FORM", "this, or: all, reference, schema, words", GENERAL},
    {"version", OPTION_SWITCH, ONLY_TYPED, NULL, "print the version", GENERAL},

    {"command", OPTION_LIST, ONLY_IN_FILE, "WORD", "what to run when no command is given", GENERAL},
    {"trusted-folders", OPTION_LIST, ONLY_IN_FILE | NOT_FROM_PROJECT, "DIR",
     "trust the policy of every project under these", GENERAL},

    /* A subcommand's own; its name is the group. */
    {"policy", OPTION_VALUE, ONLY_TYPED | HIDDEN, "FILE", "check an organisation's policy", .group = "doctor"},
    {"manifest-only", OPTION_SWITCH, ONLY_TYPED | HIDDEN, NULL, "a new plugin without code", .group = "plugins"},
    {"revoke", OPTION_SWITCH, ONLY_TYPED | HIDDEN, NULL, "withdraw trust", .group = "trust"},
    {"run", OPTION_VALUE, ONLY_TYPED | HIDDEN, "ID", "the sandbox to open it in", .group = "allow"},
    {"save", OPTION_SWITCH, ONLY_TYPED | HIDDEN, NULL, "add it to your policy too", .group = "allow"},
};
/* clang-format on */

void settings_init(struct settings *settings, struct arena *arena)
{
    *settings = (struct settings){.arena = arena};
    for (size_t i = 0; i < COUNT(core_options); i++)
        settings_declare(settings, &core_options[i]);
}

void settings_declare(struct settings *settings, const struct option *option)
{
    struct setting *setting = arena_alloc(settings->arena, sizeof *setting);
    setting->option = *option;
    *ARENA_PUSH(settings->arena, settings->all, settings->count) = setting;
    table_put(settings->arena, &settings->by_name, option->name, setting);
}

struct setting *settings_find(const struct settings *settings, const char *name)
{
    return table_get(&settings->by_name, name);
}

const char *settings_lacking(const struct settings *settings, const char *name)
{
    const char *plugin = list_has(settings->broken, name) ? name : NULL;
    for (const struct bundled *row = bundled; row->name; row++)
        plugin = list_has(row->options, name) ? row->name : plugin;
    return plugin ? arena_printf(settings->arena, "the plugin \"%s\", which is %s", plugin,
                                 list_has(settings->broken, plugin) ? "broken" : "not installed")
                  : NULL;
}

const char *const *settings_names(const struct settings *settings, unsigned without)
{
    struct strings names = {0};
    for (size_t i = 0; i < settings->count; i++)
        if (!(settings->all[i]->option.flags & without))
            strings_add(settings->arena, &names, settings->all[i]->option.name);
    return strings_list(&names);
}

struct cause value_cause(const struct value *value)
{
    bool enforced = value->layer == LAYER_ORGANISATION;
    return value->implier
               ? *value->implier
               : (struct cause){value->origin, !enforced, value->layer == LAYER_TYPED, enforced};
}

void setting_add(struct arena *arena, struct setting *setting, struct value value)
{
    struct value *place = ARENA_PUSH(arena, setting->values, setting->count);
    for (; place > setting->values && place[-1].layer > value.layer; place--)
        place[0] = place[-1];
    *place = value;
}

const struct value *setting_strongest(const struct setting *setting)
{
    return setting->count ? &setting->values[setting->count - 1] : NULL;
}

const char *setting_text(const struct setting *setting)
{
    return setting->count ? setting_strongest(setting)->text : setting->option.fallback;
}

bool setting_is_on(const struct setting *setting)
{
    const char *text = setting_text(setting);
    return text && (setting->option.type == OPTION_LIST || !text_equal(text, "false"));
}

const char *const *setting_texts(struct arena *arena, const struct setting *setting)
{
    struct strings texts = {0};
    if (setting->option.type == OPTION_LIST)
        EACH_VALUE (value, setting)
            strings_add(arena, &texts, value->text);
    if (!texts.count && setting_text(setting))
        strings_add(arena, &texts, setting_text(setting));
    return strings_list(&texts);
}

const char *setting_shown(struct arena *arena, const struct setting *setting, const char *text)
{
    const char *equals = strchr(text, '=');
    if (!equals || !text_equal(setting->option.name, "env"))
        return text;
    return arena_printf(arena, "%.*s=...", (int)(equals - text), text);
}

bool settings_on(const struct settings *settings, const char *name)
{
    return setting_is_on(settings_find(settings, name));
}

const char *settings_text(const struct settings *settings, const char *name)
{
    return setting_text(settings_find(settings, name));
}
