#include "keys.h"

#include "common/dotted.h"
#include "common/refill.h"
#include "common/seal.h"

#define EXPORTED "~/.aws/exported.json"

/* The calls that return a credential. */
static const char *const refused_actions[] = {"Assume*",
                                              "GetSessionToken",
                                              "GetFederationToken",
                                              "GetDelegatedAccessToken",
                                              "GetWebIdentityToken",
                                              "GetServiceBearerToken",
                                              "CreateAccessKey",
                                              "CreateLoginProfile",
                                              "UpdateLoginProfile",
                                              "*eServiceSpecificCredential",
                                              "ResetServiceSpecificCredential",
                                              "GetAuthorizationToken",
                                              "GetCredentialsForIdentity",
                                              "GetClusterCredentials*",
                                              "CreateSession",
                                              NULL};
static const char *const refused_requests[] = {
    "POST */v1/authorization-token", "GET */v20180820/accessgrantsinstance/dataaccess", NULL};

static int32_t give_credentials(hutch *h, const struct profile *profile, const char *settings)
{
    auto_buffer struct buffer text = {0};
    buffer_printf(&text, "[default]\n%s", settings);
    if (!text_equal(profile->name, "default"))
        buffer_printf(&text, "[%s]\n%s", profile->name, settings);
    return hutch_text_file(h, hutch_path(h, "~/.aws/credentials"), text.bytes, 0);
}

static int32_t give_keys(hutch *h, const struct profile *profile, const char *key,
                         const char *secret, const char *token)
{
    return give_credentials(
        h, profile,
        hutch_format(h, "aws_access_key_id = %s\naws_secret_access_key = %s\n%s", key, secret,
                     token ? hutch_format(h, "aws_session_token = %s\n", token) : ""));
}

static int32_t seal(hutch *h, const struct keys *keys)
{
    struct arena *arena = hutch_arena(h);
    const struct profile *profile = &keys->profile;
    const char *key = hutch_format(h, "AKIA%.16s", seal_placeholder(h)),
               *secret = seal_placeholder(h);
    struct json *description =
        dotted_parse(arena, "{\"key-id\": \"AccessKeyId\", \"access\": \"SecretAccessKey\","
                            "\"session\": \"SessionToken\", \"expires\": \"Expiration\"}");
    dotted_set(arena, description, "name", keys->renewal.name);
    dotted_set_list(arena, description, "hosts", keys->hosts.items);
    dotted_set(arena, description, "key-id-placeholder", key);
    dotted_set(arena, description, "placeholder", secret);
    dotted_set_list(arena, description, "refuse-actions", refused_actions);
    dotted_set_list(arena, description, "refuse", refused_requests);
    dotted_set(arena, description, "document.AccessKeyId", profile->key);
    dotted_set(arena, description, "document.SecretAccessKey", profile->secret);
    dotted_set(arena, description, "document.SessionToken", profile->token);
    seal_describe(h, description, profile->exported ? &keys->renewal.program : NULL);
    return give_keys(h, profile, key, secret, NULL);
}

int32_t keys_plan(hutch *h, struct keys *keys)
{
    const struct profile *profile = &keys->profile;
    struct strings words = text_split(hutch_arena(h), "aws configure export-credentials", " ");
    /* Without a name the CLI makes the same choice as profile_load, from the same variables. */
    if (hutch_value(h, "aws"))
        strings_add(hutch_arena(h), &words, hutch_format(h, "--profile=%s", profile->name));
    keys->renewal = (struct renewal){
        hutch_format(h, "the AWS profile \"%s\"", profile->name), {words.items}, .data = keys};
    if (hutch_enabled(h, "seal"))
        return seal(h, keys);
    seal_list_readable(h, keys->renewal.name);
    if (!profile->exported)
        return give_keys(h, profile, profile->key, profile->secret, profile->token);
    hutch_text_file(h, hutch_path(h, EXPORTED), "", HUTCH_WRITE);
    return give_credentials(h, profile, "");
}

static bool has_keys(const struct json *reply)
{
    return dotted_text(reply, "AccessKeyId") && dotted_text(reply, "SecretAccessKey");
}

static const char *take_renewed(hutch *h, struct renewal *renewal)
{
    auto_arena struct arena scratch = {0};
    const struct keys *keys = renewal->data;
    const struct json *reply = dotted_parse(&scratch, renewal->output);
    if (!has_keys(reply))
        return "aws printed no keys";
    int result = refill(keys->exported, renewal->output);
    renewal->expires = renewal_time(dotted_text(reply, "Expiration"));
    return result < 0 ? hutch_format(h, "write " EXPORTED ": %s", strerror(-result)) : NULL;
}

int32_t keys_prepare(hutch *h, struct keys *keys)
{
    const struct profile *profile = &keys->profile;
    if (!profile->exported)
        return 0;
    struct json *reply = NULL;
    const char *problem = hutch_fetch_login(h, keys->renewal.program, &reply);
    if (hutch_enabled(h, "seal"))
        seal_offer(h, keys->renewal.name, reply);
    if (!has_keys(reply))
        return hutch_missing(h, "aws", "log in to the profile \"%s\" on the host first: %s",
                             profile->name, problem ? problem : "aws printed no keys");
    if (hutch_enabled(h, "seal"))
        return 0;
    keys->renewal.expires = renewal_time(dotted_text(reply, "Expiration"));
    if (!keys->renewal.expires)
        return give_keys(h, profile, dotted_text(reply, "AccessKeyId"),
                         dotted_text(reply, "SecretAccessKey"), dotted_text(reply, "SessionToken"));
    /* A program that is running asks a process again when its keys expire, but not a file. */
    const char *path = hutch_path(h, EXPORTED);
    keys->renewal.take = take_renewed;
    hutch_text_file(h, path, dotted_write(hutch_arena(h), reply), HUTCH_WRITE);
    return give_credentials(h, profile, hutch_format(h, "credential_process = cat \"%s\"\n", path));
}

void keys_start(hutch *h, struct keys *keys)
{
    if (keys->renewal.take && (keys->exported = refill_open(h, hutch_path(h, EXPORTED))) >= 0)
        renewal_start(h, &keys->renewal);
}
