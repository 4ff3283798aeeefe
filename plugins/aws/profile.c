#include "profile.h"

/* Whether a section's title is `KIND NAME`, with the name quoted or not. */
static bool is_titled(hutch *h, const char *title, const char *kind, const char *name)
{
    const char *rest = text_after(title, kind);
    if (!rest || (*rest != ' ' && *rest != '\t'))
        return false;
    char *found = text_trim(hutch_arena(h), rest);
    size_t length = strlen(found);
    if (length >= 2 && strchr("\"'", *found) && found[length - 1] == *found) {
        found[length - 1] = '\0';
        found++;
    }
    return text_equal(found, name);
}

/* Appends the entries of [KIND NAME] and, if `bare`, of [NAME], all under the section "". */
static void take_section(hutch *h, const struct ini *file, const char *kind, const char *name,
                         bool bare, struct ini *into)
{
    bool wanted = false;
    for (size_t i = 0; i < file->count; i++) {
        const struct ini_entry *entry = &file->entries[i];
        if (!entry->key)
            wanted = (bare && text_equal(entry->section, name)) ||
                     (kind && is_titled(h, entry->section, kind, name));
        else if (wanted)
            *ARENA_PUSH(hutch_arena(h), into->entries, into->count) =
                (struct ini_entry){"", entry->key, entry->value};
    }
}

const char *profile_get(const struct profile *profile, const char *key)
{
    return ini_get(&profile->settings, "", key);
}

static const char *chosen_name(const char *wanted)
{
    const char *names[] = {wanted, hutch_getenv("AWS_PROFILE"),
                           hutch_getenv("AWS_DEFAULT_PROFILE")};
    for (size_t i = 0; i < COUNT(names); i++)
        if (names[i])
            return names[i];
    return "default";
}

/* As in the AWS CLI, keys in the environment win unless a profile is named on the command line. */
static void find_keys(struct profile *profile, bool named)
{
    if (!named && hutch_getenv("AWS_ACCESS_KEY_ID")) {
        profile->key = hutch_getenv("AWS_ACCESS_KEY_ID");
        profile->secret = hutch_getenv("AWS_SECRET_ACCESS_KEY");
        profile->token = hutch_getenv("AWS_SESSION_TOKEN");
        return;
    }
    static const char *const sources[] = {"role_arn", "sso_session", "sso_start_url",
                                          "login_session", "credential_process"};
    profile->exported = !named && hutch_getenv("AWS_WEB_IDENTITY_TOKEN_FILE");
    for (size_t i = 0; i < COUNT(sources); i++)
        profile->exported |= profile_get(profile, sources[i]) != NULL;
    if (profile->exported)
        return;
    profile->key = profile_get(profile, "aws_access_key_id");
    profile->secret = profile_get(profile, "aws_secret_access_key");
    profile->token = profile_get(profile, "aws_session_token");
}

const char *profile_load(hutch *h, const char *wanted, struct profile *profile)
{
    const char *config_path = hutch_env_path(h, "AWS_CONFIG_FILE", "~/.aws/config");
    const char *keys_path = hutch_env_path(h, "AWS_SHARED_CREDENTIALS_FILE", "~/.aws/credentials");
    struct ini config = {0}, keys = {0};
    const char *problem = hutch_read_ini(h, config_path, &config);
    if (problem || (problem = hutch_read_ini(h, keys_path, &keys)))
        return problem;

    const char *name = profile->name = chosen_name(wanted);
    take_section(h, &config, "profile", name, text_equal(name, "default"), &profile->settings);
    take_section(h, &keys, NULL, name, true, &profile->settings);
    take_section(h, &config, "services", profile_get(profile, "services"), false,
                 &profile->services);
    find_keys(profile, wanted != NULL);
    if (profile->exported || (profile->key && profile->secret))
        return NULL;
    return hutch_format(h,
                        "the profile \"%s\" has no credentials in %s or %s; run `aws configure`, "
                        "or name another with --aws=PROFILE",
                        name, config_path, keys_path);
}

/* Inside, the keys are in the credentials file, and the tools must look nowhere else. */
static bool leads_to_keys(const char *key)
{
    static const char *const prefixes[] = {
        "aws_",         "sso_",       "role_",       "credential_",      "source_profile",
        "web_identity", "mfa_serial", "external_id", "duration_seconds", "login_session"};
    for (size_t i = 0; i < COUNT(prefixes); i++)
        if (text_after(key, prefixes[i]))
            return true;
    return false;
}

static void write_entries(const struct ini *section, struct buffer *out)
{
    for (size_t i = 0; i < section->count; i++) {
        const struct ini_entry *entry = &section->entries[i];
        bool nested = entry->value[0] == '\n';
        if ((leads_to_keys(entry->key) && !nested) ||
            ini_get(section, "", entry->key) != entry->value)
            continue;
        buffer_printf(out, "%s = ", entry->key);
        for (const char *at = entry->value; *at; at++)
            buffer_printf(out, *at == '\n' ? "%c  " : "%c", *at);
        buffer_add_text(out, "\n");
    }
}

static void write_title(const char *kind, const char *name, struct buffer *out)
{
    buffer_printf(out, strpbrk(name, " \t'") ? "[%s \"%s\"]\n" : "[%s %s]\n", kind, name);
}

/* The profile is the default too, so that commands work with and without --profile. */
void profile_write_config(const struct profile *profile, struct buffer *out)
{
    buffer_add_text(out, "[default]\n");
    write_entries(&profile->settings, out);
    if (!text_equal(profile->name, "default")) {
        write_title("profile", profile->name, out);
        write_entries(&profile->settings, out);
    }
    if (profile->services.count > 0) {
        write_title("services", profile_get(profile, "services"), out);
        write_entries(&profile->services, out);
    }
}
