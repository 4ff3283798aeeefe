#include "copies.h"

static const char *const usual_files[] = {".env",
                                          ".env.local",
                                          ".envrc",
                                          ".npmrc",
                                          ".git/config",
                                          ".mcp.json",
                                          ".claude/settings.local.json",
                                          "~/.bashrc",
                                          "~/.zshrc",
                                          "~/.profile",
                                          "~/.netrc",
                                          "~/.npmrc",
                                          "~/.git-credentials",
                                          "~/.claude.json",
                                          "~/.claude/settings.json",
                                          "~/.claude/.credentials.json",
                                          "~/.codex/auth.json",
                                          "~/.gemini/.env"};

static void add_name(hutch *h, struct strings *names, const char *text)
{
    size_t length = variable_length(text);
    if (length > 0)
        strings_add(hutch_arena(h), names, arena_copy(hutch_arena(h), text, length));
}

/* The names in front of "=", in comments too: a line that was put aside may hold the same key. */
static void add_names_in_file(hutch *h, struct strings *names, const char *path)
{
    struct arena *arena = hutch_arena(h);
    struct strings lines = text_split(arena, hutch_read(h, path), "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        const char *left = arena_copy(arena, lines.items[i], strcspn(lines.items[i], "="));
        struct strings words = text_split(arena, left, " \t#");
        if (words.count > 0 && strchr(lines.items[i], '='))
            add_name(h, names, words.items[words.count - 1]);
    }
}

static bool names_secret(const struct sites *sites, const char *const *names)
{
    for (size_t i = 0; i < sites->count; i++)
        if (list_has(names, credential_text(&sites->credentials[i], "variable")))
            return true;
    return false;
}

void copies_mask_env_files(hutch *h, const struct sites *sites)
{
    for (const char *const *file = hutch_option(h, "env-from-file"); *file; file++) {
        const char *path = path_real(hutch_arena(h), hutch_path(h, *file));
        struct strings names = {0};
        add_names_in_file(h, &names, path);
        if (names_secret(sites, names.items))
            hutch_guard(h, path, HUTCH_MASK);
    }
}

/* The name of a secret whose value is in the text, or NULL. */
static const char *secret_within(const struct sites *sites, const struct supply *supplies,
                                 const char *text)
{
    enum { LENGTH_MIN = 8 };
    for (size_t i = 0; text && i < sites->count; i++) {
        for (const char *const *key = LIST("value", "refresh", "session"); *key; key++) {
            const char *value = dotted_text(supplies[i].values, *key);
            if (value && strlen(value) >= LENGTH_MIN && strstr(text, value))
                return sites->credentials[i].name;
        }
    }
    return NULL;
}

static void keep_out_variables(hutch *h, const struct sites *sites, const struct supply *supplies)
{
    struct strings names = {0};
    for (char **variable = environ; *variable; variable++)
        strings_add(hutch_arena(h), &names,
                    arena_copy(hutch_arena(h), *variable, strcspn(*variable, "=")));
    for (const char *const *variable = hutch_option(h, "env"); *variable; variable++)
        add_name(h, &names, *variable);
    for (const char *const *file = hutch_option(h, "env-from-file"); *file; file++)
        add_names_in_file(h, &names, hutch_path(h, *file));
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i],
                   *held = secret_within(sites, supplies, hutch_get_secret(h, name));
        if (held && !names_secret(sites, LIST(name))) {
            hutch_say(h, HUTCH_DETAIL, "%s holds the value of %s, so it stays outside", name, held);
            hutch_setenv(h, name, NULL, HUTCH_FORCE);
        }
    }
}

bool copies_is_covered(hutch *h, const char *path)
{
    for (uint32_t kind = HUTCH_MASK; kind <= HUTCH_DENY; kind++)
        for (const char *const *covered = hutch_guarded(h, kind); covered && *covered; covered++)
            if (path_within(path, *covered))
                return true;
    return false;
}

static void check_file(hutch *h, const struct sites *sites, const struct supply *supplies,
                       const char *file)
{
    const char *path = path_real(hutch_arena(h), hutch_path(h, file));
    if (hutch_access(h, path) == HUTCH_HIDDEN || copies_is_covered(h, path))
        return;
    const char *held = secret_within(sites, supplies, hutch_read(h, path));
    if (held)
        hutch_say(h, HUTCH_WARNING,
                  "%s holds the value of %s and can be read inside; take it out, or use --mask",
                  path, held);
}

void copies_keep_out(hutch *h, const struct sites *sites, const struct supply *supplies)
{
    keep_out_variables(h, sites, supplies);
    for (size_t i = 0; i < COUNT(usual_files); i++)
        check_file(h, sites, supplies, usual_files[i]);
}
