#include "described.h"

#include "copies.h"
#include "helpers/login.h"
#include "helpers/open.h"
#include "placeholder.h"
#include "schema.h"
#include "value.h"

enum { PROGRAM_SECONDS = 120, LOGIN_PLACEHOLDER_LENGTH = 64 };

static bool rule_covers(const char *host, unsigned long port, bool exact,
                        const struct origin *origin)
{
    size_t extra = strlen(origin->host) - strlen(host);
    return text_ends(origin->host, host) &&
           (extra == 0 || (origin->host[extra - 1] == '.' && !exact)) &&
           (port ? port == origin->port : origin->port == HTTPS_PORT || origin->port == HTTP_PORT);
}

/* The plan so far has the plugins' rules, even those that --no-network will drop, and not yet the
 * user's. */
static bool is_allowed(hutch *h, const struct json *rules, const struct origin *origin)
{
    bool defaults = hutch_option_source(h, "network") == HUTCH_UNSET;
    JSON_EACH (rule, rules)
        if (!text_equal(dotted_text(rule, "action"), "deny") &&
            (defaults || !json_true(json_get(rule, "default"))) &&
            rule_covers(dotted_text(rule, "host"), strtoul(dotted_text(rule, "port"), NULL, 10),
                        json_true(json_get(rule, "exact")), origin))
            return true;
    struct origin named;
    for (const char *const *option = LIST("allow-host", "allow-private-host"); *option; option++)
        for (const char *const *text = hutch_option(h, *option); *text; text++)
            if (origin_parse(hutch_arena(h), *text, false, &named) &&
                rule_covers(named.host, strchr(*text, ':') ? named.port : 0, false, origin))
                return true;
    return false;
}

/* A description opens no host. An exact one is intercepted by name, so that it stays sealed even
 * where a rule of the user's covers it too. Returns whether the host is open. */
static bool take_host(hutch *h, const struct json *rules, const char *pattern)
{
    const char *domain = text_after(pattern, "*."), *plain = text_after(pattern, "http://");
    struct origin origin;
    if (!origin_parse(hutch_arena(h),
                      domain  ? domain
                      : plain ? plain
                              : pattern,
                      plain, &origin) ||
        !is_allowed(h, rules, &origin))
        return false;
    if (!domain)
        hutch_intercept(h,
                        origin.port == HTTPS_PORT && !origin.is_address && strchr(origin.host, '.')
                            ? origin.host
                            : hutch_format(h, "%s:%u", origin.host, origin.port));
    return true;
}

int32_t described_collect(hutch *h, struct sites *sites)
{
    struct arena *arena = hutch_arena(h);
    const struct json *rules = json_get(dotted_parse(arena, hutch_fact(h, "plan")), "rules");
    /* The rules are not yet judged, so an intercept must not outlast the one that opens its host.
     */
    hutch_on_behalf(h, NULL, "--seal");
    for (const char *const *text = hutch_facts(h, "seal"); *text; text++) {
        const char *error = sites_add_credential(arena, sites, dotted_parse(arena, *text));
        if (error)
            return hutch_fail(h, "--seal: %s", error);
        const struct credential *added = &sites->credentials[sites->count - 1];
        if ((error = schema_check(arena, added->description)))
            return hutch_fail(h, "--seal: the credential \"%s\": %s", added->name, error);
        bool open = false;
        for (size_t i = 0; i < added->hosts.count; i++)
            open |= take_host(h, rules, added->hosts.items[i]);
        if (!open)
            sites->count--;
        else if (added->token_url.count > 0)
            take_host(h, rules, added->token_url.items[0].host);
    }
    hutch_on_behalf(h, NULL, NULL);
    return hutch_intercept(h, "*");
}

static struct strings paths_of(hutch *h, const struct json *description, const char *key)
{
    struct strings paths = {0};
    for (const char *const *path = json_strings(hutch_arena(h), json_get(description, key)); *path;
         path++)
        strings_add(hutch_arena(h), &paths, hutch_path(h, *path));
    return paths;
}

static int32_t plan_file(hutch *h, struct supply *supply)
{
    const struct credential *credential = supply->credential;
    const char *named = hutch_path(h, credential_text(credential, "file"));
    auto_arena struct arena scratch = {0};
    supply->file = (struct login_file){path_real(hutch_arena(h), named),
                                       paths_of(h, credential->description, "lock-folders"),
                                       paths_of(h, credential->description, "lock-files")};
    const char *text = login_file_read(&scratch, &supply->file);
    struct json_error error = {0};
    supply_begin(supply, text);
    if (!supply->values && text && !json_is_blank(text, strlen(text)) &&
        !json_parse(&scratch, text, strlen(text), &error))
        hutch_say(h, HUTCH_WARNING, "--seal: %s:%u:%u: %s", named, error.place.line,
                  error.place.column, error.message);
    if (!supply->values)
        return 0;
    if (hutch_steered(h, named) || (hutch_access(h, supply->file.path) != HUTCH_HIDDEN &&
                                    !copies_is_covered(h, supply->file.path)))
        return hutch_fail(h,
                          "--seal: the sandbox can reach %s, which holds %s; keep it out of the "
                          "project and of maps",
                          named, credential->name);
    if (!credential_text(credential, "variable") && !credential_text(credential, "copy"))
        hutch_text_file(h, named, "", HUTCH_WRITE);
    return 0;
}

int32_t described_plan(hutch *h, struct supply *supply)
{
    struct arena *arena = hutch_arena(h);
    const struct credential *credential = supply->credential;
    const struct json *description = credential->description;
    const char *variable = credential_text(credential, "variable");
    const char *const *command = json_strings(arena, json_get(description, "command"));
    bool expected = credential->anywhere || *command;
    int32_t result = 0;
    if (*command)
        supply->renewal.program = (struct hutch_program){
            command, json_strings(arena, json_get(description, "environment")),
            dotted_text(description, "input")};
    else if (credential_text(credential, "file"))
        result = plan_file(h, supply);
    else if (json_get(description, "document"))
        supply_begin(supply, dotted_write(arena, json_get(description, "document")));
    else if (json_get(description, "value"))
        supply_begin(supply, credential_text(credential, "value"));
    else if (variable)
        result = value_plan(h, variable), expected |= value_is_likely(h, variable);
    if (variable)
        hutch_setenv(h, variable, "", HUTCH_FORCE);
    if (expected || supply->values)
        hutch_share(h, "status",
                    hutch_format(h, "credential %s: sealed, for %s", credential->name,
                                 text_join(arena, credential->hosts.items, ", ")));
    return result;
}

/* A plugin that has run the program itself offers the output under the credential's name. */
static int32_t run_program(hutch *h, struct supply *supply)
{
    const char *name = supply->credential->name, *errors = "";
    const char *output = hutch_get_secret(h, hutch_format(h, "output for %s", name));
    struct hutch_program program = supply->renewal.program;
    program.env = hutch_login_env(h, program.env);
    program.seconds = PROGRAM_SECONDS;
    bool offered = output;
    int32_t status = offered ? 0 : hutch_run(h, &program, &output, &errors);
    if (status == 0)
        supply_begin(supply, output);
    if (supply->values || offered)
        return 0;
    errors = text_trim(hutch_arena(h), status < 0 ? strerror(-status) : errors);
    return hutch_fail(h, "--seal: %s did not give %s; log in outside hutch first%s%.200s",
                      program.argv[0], name, *errors ? ": " : "", errors);
}

/* The first of the supplies before this one that has set the same variable, or NULL. */
static const struct supply *setter_of(const struct supply *first, const struct supply *supply)
{
    const char *variable = credential_text(supply->credential, "variable");
    for (; first < supply; first++)
        if (first->values && text_equal(credential_text(first->credential, "variable"), variable))
            return first;
    return NULL;
}

static int32_t fetch(hutch *h, const struct supply *first, struct supply *supply)
{
    const struct credential *credential = supply->credential;
    const char *variable = credential_text(credential, "variable"), *value = NULL;
    const struct supply *setter = setter_of(first, supply);
    if (supply->renewal.program.argv)
        return run_program(h, supply);
    if (supply->values || supply->file.path || !variable)
        return 0;
    int32_t result = setter ? 0 : value_fetch(h, variable, credential->anywhere, &value);
    supply_begin(supply, setter ? dotted_text(setter->values, "value") : value);
    return result;
}

/* A login's placeholders do not follow its tokens' length: runs may share the file that has them.
 */
static bool make_placeholder(hutch *h, const char **seed, struct supply *supply, const char *key,
                             const char *value)
{
    const struct credential *credential = supply->credential;
    const char *variable = credential_text(credential, "variable");
    if (credential_text(credential, key))
        return true;
    if (!*seed && !(*seed = placeholder_seed(h)))
        return false;
    bool same_length = variable && !supply->renewal.program.argv && value;
    const char *placeholder =
        placeholder_make(hutch_arena(h), *seed,
                         same_length ? variable : hutch_format(h, "%s %s", credential->name, key),
                         same_length ? value
                                     : hutch_format(h, "%-*.*s", LOGIN_PLACEHOLDER_LENGTH,
                                                    LOGIN_PLACEHOLDER_LENGTH, value ? value : ""));
    dotted_set(hutch_arena(h), credential->description, key, placeholder);
    return placeholder || hutch_fail(h, "OpenSSL cannot make a placeholder") == 0;
}

/* Without a text, it is removed. An earlier run may have left a link to the host's own login in
 * place of a folder on the way. */
static int replace_copy(const char *copy, const char *text)
{
    auto_arena struct arena scratch = {0};
    const char *parent = path_parent(&scratch, copy);
    int result = text_equal(path_real(&scratch, parent), parent) ? folder_make(parent) : -ELOOP;
    auto_close int folder = result < 0 ? -1 : open_real(parent, O_PATH | O_DIRECTORY);
    if (folder < 0)
        return result < 0 ? result : -errno;
    const char *path = arena_printf(&scratch, "/proc/self/fd/%d/%s", folder, path_name(copy));
    if (text)
        return file_replace(path, text, strlen(text), 0600);
    return unlink(path) == 0 || errno == ENOENT ? 0 : -errno;
}

/* Several credentials may be in one file, of which only the listed keys go inside. */
static int32_t give_file(hutch *h, const struct supply *supplies, size_t count,
                         const struct supply *one)
{
    auto_arena struct arena scratch = {0};
    const struct json *real = dotted_parse(&scratch, login_file_read(&scratch, &one->file));
    struct json *shown = dotted_object(&scratch);
    for (const struct supply *supply = supplies; supply < supplies + count; supply++) {
        const struct json *description = supply->credential->description;
        if (!supply->values || !text_equal(supply->file.path, one->file.path) ||
            json_get(description, "variable"))
            continue;
        dotted_put(&scratch, shown, dotted_text(description, "expires"),
                   dotted_get(real, dotted_text(description, "expires")));
        values_store(&scratch, description, values_disguise(&scratch, description, supply->values),
                     shown);
        struct strings kept = {0};
        for (const char *const *key = json_strings(&scratch, json_get(description, "keep")); *key;
             key++)
            strings_add(&scratch, &kept, *key);
        strings_add(&scratch, &kept, dotted_text(description, "refreshed"));
        for (size_t i = 0; i < kept.count; i++)
            dotted_put(&scratch, shown, kept.items[i], dotted_get(real, kept.items[i]));
    }
    const char *text = dotted_write(&scratch, shown),
               *copy = credential_text(one->credential, "copy");
    if (!copy)
        return one->values
                   ? hutch_text_file(h, hutch_path(h, credential_text(one->credential, "file")),
                                     text, HUTCH_WRITE)
                   : 0;
    int result = replace_copy(copy, shown->first ? text : NULL);
    return result < 0 ? hutch_fail(h, "--seal: write %s: %s", copy, strerror(-result)) : 0;
}

static void report_missing(hutch *h, const struct supply *supplies, size_t count)
{
    struct strings settled = {0};
    for (int present = 1; present >= 0; present--) {
        for (const struct supply *supply = supplies; supply < supplies + count; supply++) {
            const char *text = credential_text(supply->credential, "missing");
            if (!text || (supply->values != NULL) != present ||
                list_has(strings_list(&settled), text))
                continue;
            strings_add(hutch_arena(h), &settled, text);
            if (!present)
                hutch_say(h, HUTCH_WARNING, "--seal: %s", text);
        }
    }
}

int32_t described_prepare(hutch *h, struct supply *supplies, size_t count)
{
    const char *seed = NULL;
    for (struct supply *supply = supplies; supply < supplies + count; supply++) {
        const struct credential *credential = supply->credential;
        int32_t result = fetch(h, supplies, supply);
        if (result < 0)
            return result;
        if (supply->values && (!make_placeholder(h, &seed, supply, "placeholder",
                                                 dotted_text(supply->values, "value")) ||
                               (credential->token_url.count > 0 &&
                                !make_placeholder(h, &seed, supply, "refresh-placeholder",
                                                  dotted_text(supply->values, "refresh")))))
            return -ECANCELED;
        if (credential_text(credential, "variable") && !setter_of(supplies, supply))
            hutch_setenv(h, credential_text(credential, "variable"),
                         supply->values ? credential_text(credential, "placeholder") : NULL,
                         HUTCH_FORCE);
        supply_start(h, supply);
    }
    for (const struct supply *supply = supplies; supply < supplies + count; supply++) {
        bool has_file = supply->file.path && !credential_text(supply->credential, "variable");
        int32_t result = has_file ? give_file(h, supplies, count, supply) : 0;
        if (result < 0)
            return result;
    }
    report_missing(h, supplies, count);
    return 0;
}
