/* Gives the sandbox a private gcloud folder: the active configuration, its account, and the
 * application default credentials. It keeps the host's path, which the files in it spell out. */
#include "account.h"
#include "common/seal.h"
#include "helpers/url.h"
#include "sealed.h"

static const char *keep_file(hutch *h, struct setup *setup, const char *name)
{
    const char *text = NULL, *problem = hutch_read_settings(h, setup_path(h, setup, name), &text);
    if (text)
        setup_keep(h, setup, name, text, strlen(text));
    return problem;
}

static const char *keep_configuration(hutch *h, struct setup *setup)
{
    const char *name = hutch_getenv("CLOUDSDK_ACTIVE_CONFIG_NAME");
    const char *problem =
        name ? NULL : hutch_read_settings(h, setup_path(h, setup, "active_config"), &name);
    if (problem)
        return problem;
    name = name ? text_trim(hutch_arena(h), name) : "";
    name = *name ? name : "default";
    if (strchr(name, '/'))
        return hutch_format(h, "\"%s\" is not the name of a configuration", name);
    setup_keep(h, setup, "active_config", name, strlen(name));
    const char *file = setup->configuration = hutch_format(h, "configurations/config_%s", name);
    problem = hutch_read_ini(h, setup_path(h, setup, file), &setup->properties);
    return problem || hutch_enabled(h, "seal") ? problem : keep_file(h, setup, file);
}

static const char *keep_rows(hutch *h, struct setup *setup, const char *table, const char *account)
{
    const char *name = hutch_format(h, "%s.db", table), *path = setup_path(h, setup, name);
    if (!path_exists(path) || hutch_is_untrusted(h, path))
        return NULL;
    struct database copy = {0};
    const char *problem = account_extract(hutch_arena(h), path, table, account, &copy);
    if (copy.bytes)
        setup_keep(h, setup, name, copy.bytes, copy.size);
    return problem;
}

/* bq and gsutil read the legacy files. */
static const char *keep_account(hutch *h, struct setup *setup, const char *account)
{
    const char *legacy = hutch_format(h, "legacy_credentials/%s", account);
    const char *problem = keep_rows(h, setup, "credentials", account);
    if (!problem)
        problem = keep_rows(h, setup, "access_tokens", account);
    if (!problem)
        problem = keep_file(h, setup, hutch_format(h, "%s/adc.json", legacy));
    return problem ? problem : keep_file(h, setup, hutch_format(h, "%s/.boto", legacy));
}

static bool has_other_login(hutch *h, const struct setup *setup)
{
    return path_exists(hutch_env_path(h, "GOOGLE_APPLICATION_CREDENTIALS", NULL)) ||
           hutch_getenv("CLOUDSDK_AUTH_ACCESS_TOKEN") ||
           setup_property(h, setup, "auth", "credential_file_override") ||
           setup_property(h, setup, "auth", "access_token_file");
}

static const char *load(hutch *h, struct setup *setup)
{
    if (hutch_is_untrusted(h, setup->folder))
        return hutch_format(h,
                            "the sandbox can change %s; keep it out of the project and of "
                            "writable maps",
                            setup->folder);
    const char *problem = keep_configuration(h, setup);
    const char *account = setup_property(h, setup, "core", "account");
    size_t without_logins = setup->count;
    if (problem || hutch_enabled(h, "seal"))
        return problem;
    if (account && !strchr(account, '/'))
        problem = keep_account(h, setup, account);
    if (!problem)
        problem = keep_file(h, setup, "application_default_credentials.json");
    if (problem || setup->count > without_logins || has_other_login(h, setup))
        return problem;
    return hutch_format(h,
                        "%s has no active account and no application default credentials; run "
                        "`gcloud auth login`",
                        setup->folder);
}

static void allow_endpoint(hutch *h, const char *url)
{
    struct setup *setup = h->data;
    const char *rule = url ? url_rule(hutch_arena(h), url, false) : NULL;
    if (rule) {
        hutch_allow_server(h, rule, HUTCH_EXACT);
        strings_add(hutch_arena(h), &setup->hosts,
                    text_after(url, "http://") ? hutch_format(h, "http://%s", rule) : rule);
    } else if (url) {
        hutch_say(h, HUTCH_WARNING, "--gcloud: an overridden endpoint is not an http or https URL");
    }
}

static void allow_hosts(hutch *h, struct setup *setup)
{
    const char *universe = setup_property(h, setup, "core", "universe_domain");
    universe = universe ? universe : "googleapis.com";
    hutch_allow_host(h, universe, 0);
    strings_add(hutch_arena(h), &setup->hosts, hutch_format(h, "*.%s", universe));
    allow_endpoint(h, setup_property(h, setup, "auth", "token_host"));
    for (size_t i = 0; i < setup->properties.count; i++) {
        const struct ini_entry *entry = &setup->properties.entries[i];
        if (entry->key && text_equal(entry->section, "api_endpoint_overrides"))
            allow_endpoint(h, setup_property(h, setup, entry->section, entry->key));
    }
}

/* Variables override properties, and so are part of the active configuration. */
static void pass_variables(hutch *h)
{
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_copy(hutch_arena(h), *entry, strcspn(*entry, "="));
        if (text_after(name, "CLOUDSDK_API_ENDPOINT_OVERRIDES_"))
            allow_endpoint(h, hutch_getenv(name));
        if (text_after(name, "CLOUDSDK_") && !text_after(name, "CLOUDSDK_PYTHON") &&
            !text_equal(name, "CLOUDSDK_CONFIG") &&
            !(hutch_enabled(h, "seal") && sealed_leads_to_login(name)))
            hutch_pass_env(h, name);
    }
    hutch_pass_env(h, "GOOGLE_CLOUD_PROJECT");
    hutch_pass_env(h, "GOOGLE_CLOUD_QUOTA_PROJECT");
}

static void share_unless_copied(hutch *h, const struct setup *setup, const char *named)
{
    const char *path = named ? hutch_path(h, named) : NULL;
    for (size_t i = 0; i < setup->count; i++)
        if (text_equal(path, setup_path(h, setup, setup->copies[i].name)))
            return;
    hutch_share_file(h, path);
}

static void share_named_files(hutch *h, const struct setup *setup)
{
    const char *key_file = hutch_env_path(h, "GOOGLE_APPLICATION_CREDENTIALS", NULL);
    if (key_file)
        hutch_setenv(h, "GOOGLE_APPLICATION_CREDENTIALS", key_file, 0);
    share_unless_copied(h, setup, key_file);
    share_unless_copied(h, setup, setup_property(h, setup, "auth", "credential_file_override"));
    share_unless_copied(h, setup, setup_property(h, setup, "auth", "access_token_file"));
    seal_list_readable(h, "gcloud's logins");
}

static int32_t plan(hutch *h)
{
    struct setup *setup = h->data = arena_alloc(hutch_arena(h), sizeof *setup);
    setup->folder = hutch_env_path(h, "CLOUDSDK_CONFIG", "~/.config/gcloud");
    hutch_share(h, "sealed", "gcloud");
    const char *problem = load(h, setup);
    if (problem)
        return hutch_missing(h, "gcloud", "%s", problem);
    pass_variables(h);
    allow_hosts(h, setup);
    if (!hutch_enabled(h, "seal"))
        share_named_files(h, setup);
    else if ((problem = sealed_plan(h, setup)))
        return hutch_missing(h, "gcloud", "%s", problem);
    const char *authority = setup_property(h, setup, "core", "custom_ca_certs_file");
    share_unless_copied(h, setup, authority);
    if (authority)
        hutch_share(h, "authorities", hutch_path(h, authority));
    hutch_tmpfs(h, setup->folder);
    for (const struct copy *copy = setup->copies; copy < setup->copies + setup->count; copy++)
        hutch_file(h, setup_path(h, setup, copy->name), copy->bytes, copy->size, HUTCH_WRITE);
    if (getenv("CLOUDSDK_CONFIG"))
        hutch_setenv(h, "CLOUDSDK_CONFIG", setup->folder, 0);
    return 0;
}

HUTCH_PLUGIN(.plan = plan)
