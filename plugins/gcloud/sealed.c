#include "sealed.h"

#include "account.h"
#include "common/dotted.h"
#include "common/seal.h"

#define TOKEN_URL "https://oauth2.googleapis.com/token"
#define DEFAULTS "application_default_credentials.json"

/* Public buckets serve package downloads. The refused calls return a credential. */
static const char requests[] =
    "{\"headers\": [\"Authorization\"], \"anonymous\": [\"GET,HEAD storage.googleapis.com/**\"],"
    " \"refuse\": [\"* iamcredentials.googleapis.com/**\", \"* sts.googleapis.com/**\","
    "  \"POST iam.googleapis.com/**/keys\", \"POST iam.googleapis.com/**/*:sign*\","
    "  \"POST iam.googleapis.com/*/CreateServiceAccountKey\", \"POST iam.googleapis.com/batch\","
    "  \"POST */storage/v1/projects/*/hmacKeys\", \"* apikeys.googleapis.com/**\","
    "  \"* www.googleapis.com/oauth2/*/token\"]}";

bool sealed_leads_to_login(const char *name)
{
    static const char *const endings[] = {"access_token",
                                          "access_token_file",
                                          "credential_file_override",
                                          "impersonate_service_account",
                                          "authorization_token_file",
                                          "login_config_file",
                                          "password"};
    for (size_t i = 0; i < COUNT(endings); i++)
        if (strlen(name) >= strlen(endings[i]) &&
            strcasecmp(name + strlen(name) - strlen(endings[i]), endings[i]) == 0)
            return true;
    return false;
}

static void keep_text(hutch *h, struct setup *setup, const char *name, const char *text)
{
    setup_keep(h, setup, name, arena_strdup(hutch_arena(h), text), strlen(text));
}

static void keep_configuration(hutch *h, struct setup *setup)
{
    auto_buffer struct buffer text = {0};
    for (size_t i = 0; i < setup->properties.count; i++) {
        const struct ini_entry *entry = &setup->properties.entries[i];
        if (!entry->key)
            buffer_printf(&text, "[%s]\n", entry->section);
        else if (!sealed_leads_to_login(entry->key) && !strchr(entry->value, '\n'))
            buffer_printf(&text, "%s = %s\n", entry->key, entry->value);
    }
    keep_text(h, setup, setup->configuration, buffer_text(&text));
}

static bool is_users(const struct json *login)
{
    return text_equal(dotted_text(login, "type"), "authorized_user") &&
           dotted_text(login, "refresh_token");
}

/* A user's own login is refreshed by the client, through hutch. For any other, gcloud on the host
 * gives the tokens. Returns the login for inside. */
static const char *describe(hutch *h, const struct setup *setup, struct json *description,
                            const struct json *login, const char *const *command)
{
    struct arena *arena = hutch_arena(h);
    const char *placeholder = hutch_format(h, "1//%s", seal_placeholder(h));
    dotted_set_list(arena, description, "hosts", setup->hosts.items);
    dotted_set(arena, description, "placeholder", hutch_format(h, "ya29.%s", seal_placeholder(h)));
    dotted_set(arena, description, "refresh-placeholder", placeholder);
    struct json *inside = dotted_parse(
        arena,
        "{\"type\": \"authorized_user\", \"client_id\": \"hutch\", \"client_secret\": \"none\"}");
    dotted_set(arena, inside, "refresh_token", placeholder);
    for (const char *const *key = LIST("quota_project_id", "universe_domain", "scopes"); *key;
         key++)
        dotted_put(arena, inside, *key, json_get(login, *key));
    if (!command) {
        dotted_set(arena, description, "refresh", "refresh_token");
        dotted_set(arena, description, "document.refresh_token",
                   dotted_text(login, "refresh_token"));
        for (const char *const *key = LIST("client_id", "client_secret"); *key; key++)
            dotted_set(arena, inside, *key, dotted_text(login, *key));
    }
    dotted_set(arena, inside, "token_uri", dotted_text(description, "token-url"));
    seal_describe(h, description, command ? &(struct hutch_program){command} : NULL);
    return dotted_write(arena, inside);
}

static bool has_override(hutch *h, const struct setup *setup)
{
    for (const char *const *key = LIST("access_token", "access_token_file",
                                       "credential_file_override", "impersonate_service_account");
         *key; key++)
        if (setup_property(h, setup, "auth", *key))
            return true;
    return false;
}

static const char *seal_account(hutch *h, struct setup *setup, bool *found)
{
    struct arena *arena = hutch_arena(h);
    const char *account = setup_property(h, setup, "core", "account");
    const char *path = setup_path(h, setup, "credentials.db");
    const char *url = setup_property(h, setup, "auth", "token_host");
    const struct json *login = account && !hutch_steered(h, path)
                                   ? dotted_parse(arena, account_login(arena, path, account))
                                   : NULL;
    bool own = is_users(login) && !has_override(h, setup);
    if (!login && !has_override(h, setup))
        return NULL;
    if (!own && !hutch_which(h, "gcloud"))
        return "under --seal, this kind of account needs gcloud on PATH";
    *found = true;
    if (!account)
        hutch_setenv(h, "CLOUDSDK_CORE_ACCOUNT", account = "sealed", 0);
    struct json *description = dotted_parse(arena, requests);
    dotted_set(arena, description, "name", "gcloud's account");
    dotted_set(arena, description, "token-url", url ? url : TOKEN_URL);
    dotted_set(arena, description, "access", "credential.access_token");
    dotted_set(arena, description, "expires", "credential.token_expiry");
    const char *const *command =
        LIST("gcloud", "config", "config-helper", "--format=json", "--min-expiry=10m");
    const char *inside = describe(h, setup, description, login, own ? NULL : command);
    struct database database = account_database(arena, account, inside);
    setup_keep(h, setup, "credentials.db", database.bytes, database.size);
    if (!strchr(account, '/')) /* for bq */
        keep_text(h, setup, hutch_format(h, "legacy_credentials/%s/adc.json", account), inside);
    return database.bytes ? NULL : "SQLite cannot make a database";
}

static const char *seal_defaults(hutch *h, struct setup *setup, bool *found)
{
    struct arena *arena = hutch_arena(h);
    const char *usual = setup_path(h, setup, DEFAULTS), *text = NULL;
    const char *problem =
        hutch_read_settings(h, hutch_env_path(h, "GOOGLE_APPLICATION_CREDENTIALS", usual), &text);
    if (!text)
        return problem;
    const struct json *login = dotted_parse(arena, text);
    if (!is_users(login) && !hutch_which(h, "gcloud"))
        return "under --seal, these application default credentials need gcloud on PATH";
    *found = true;
    struct json *description = dotted_parse(arena, requests);
    dotted_set(arena, description, "name", "Google's application default credentials");
    dotted_set(arena, description, "token-url", TOKEN_URL);
    dotted_set_number(arena, description, "lasts", 3000);
    const char *const *command =
        LIST("gcloud", "auth", "application-default", "print-access-token");
    keep_text(h, setup, DEFAULTS,
              describe(h, setup, description, login, is_users(login) ? NULL : command));
    hutch_setenv(h, "GOOGLE_APPLICATION_CREDENTIALS", usual, 0);
    return NULL;
}

const char *sealed_plan(hutch *h, struct setup *setup)
{
    bool found = false;
    keep_configuration(h, setup);
    const char *problem = seal_account(h, setup, &found);
    if (problem || (problem = seal_defaults(h, setup, &found)) || found)
        return problem;
    return hutch_format(h,
                        "%s has no active account and no application default credentials; run "
                        "`gcloud auth login`",
                        setup->folder);
}
