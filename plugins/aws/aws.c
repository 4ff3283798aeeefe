/* Gives the sandbox one AWS profile, and the hosts that serve it. */
#include "helpers/url.h"
#include "keys.h"

static const char *setting(const struct profile *profile, const char *variable, const char *key)
{
    return hutch_getenv(variable) ? hutch_getenv(variable) : profile_get(profile, key);
}

static const char *region_of(const struct profile *profile)
{
    const char *region = hutch_getenv("AWS_REGION");
    return region ? region : setting(profile, "AWS_DEFAULT_REGION", "region");
}

static void allow_endpoint(hutch *h, const char *url)
{
    struct keys *keys = h->data;
    const char *rule = url_rule(hutch_arena(h), url, false);
    if (!rule) {
        hutch_say(h, HUTCH_WARNING, "--aws: an endpoint_url is not an http or https URL");
        return;
    }
    hutch_allow_server(h, rule, 0);
    bool plain = strncasecmp(url, "http://", strlen("http://")) == 0;
    strings_add(hutch_arena(h), &keys->hosts,
                hutch_format(h, "%s%s", plain ? "http://" : "", rule));
    if (!plain) /* a bucket's name may go in front */
        strings_add(hutch_arena(h), &keys->hosts, hutch_format(h, "*.%s", rule));
}

static void allow_service_endpoints(hutch *h, const struct profile *profile)
{
    for (size_t i = 0; i < profile->services.count; i++) {
        const char *text = hutch_format(h, "[s]%s", profile->services.entries[i].value);
        struct ini service = {0};
        ini_parse(hutch_arena(h), text, &service);
        if (ini_get(&service, "s", "endpoint_url"))
            allow_endpoint(h, ini_get(&service, "s", "endpoint_url"));
    }
    for (char **entry = environ; *entry; entry++) {
        const char *name = arena_copy(hutch_arena(h), *entry, strcspn(*entry, "="));
        if (text_after(name, "AWS_ENDPOINT_URL_") && hutch_getenv(name)) {
            hutch_pass_env(h, name);
            allow_endpoint(h, hutch_getenv(name));
        }
    }
}

static const char *const *domains_of(const char *region)
{
    static const char *const china[] = {"amazonaws.com.cn", "api.amazonwebservices.com.cn", NULL};
    static const char *const sovereign[] = {"amazonaws.eu", "api.amazonwebservices.eu", NULL};
    static const char *const usual[] = {"amazonaws.com", "api.aws", NULL};
    return text_after(region, "cn-") ? china : text_after(region, "eusc-") ? sovereign : usual;
}

static void allow_hosts(hutch *h, const struct profile *profile)
{
    const char *ignored =
        setting(profile, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "ignore_configured_endpoint_urls");
    bool custom = !ignored || strcasecmp(ignored, "true") != 0;
    const char *endpoint = setting(profile, "AWS_ENDPOINT_URL", "endpoint_url");
    if (custom)
        allow_service_endpoints(h, profile);
    if (custom && endpoint) {
        allow_endpoint(h, endpoint);
        return;
    }
    struct keys *keys = h->data;
    for (const char *const *domain = domains_of(region_of(profile)); *domain; domain++) {
        hutch_allow_host(h, *domain, 0);
        strings_add(hutch_arena(h), &keys->hosts, hutch_format(h, "*.%s", *domain));
    }
}

/* Under --inherit-env the host's variables would lead the tools past the generated files. */
static void set_variables(hutch *h, const struct profile *profile)
{
    static const char *const passed[] = {"AWS_ENDPOINT_URL", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS"};
    static const char *const dropped[] = {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY",
                                          "AWS_SESSION_TOKEN", "AWS_DEFAULT_PROFILE",
                                          "AWS_CONFIG_FILE",   "AWS_SHARED_CREDENTIALS_FILE",
                                          "AWS_ROLE_ARN",      "AWS_WEB_IDENTITY_TOKEN_FILE"};
    for (size_t i = 0; i < COUNT(passed); i++)
        hutch_pass_env(h, passed[i]);
    for (size_t i = 0; i < COUNT(dropped); i++)
        if (getenv(dropped[i]))
            hutch_setenv(h, dropped[i], NULL, 0);
    hutch_setenv(h, "AWS_PROFILE", profile->name, 0);
    hutch_setenv(h, "AWS_EC2_METADATA_DISABLED", "true", 0);
    if (region_of(profile)) {
        hutch_setenv(h, "AWS_REGION", region_of(profile), 0);
        hutch_setenv(h, "AWS_DEFAULT_REGION", region_of(profile), 0);
    }
}

static int32_t plan(hutch *h)
{
    struct keys *keys = arena_alloc(hutch_arena(h), sizeof *keys);
    struct profile *profile = &keys->profile;
    hutch_share(h, "sealed", "aws");
    const char *problem = profile_load(h, hutch_value(h, "aws"), profile);
    if (problem)
        return hutch_missing(h, "aws", "%s", problem);
    if (profile->exported && !hutch_which(h, "aws"))
        return hutch_missing(h, "aws", "the profile \"%s\" needs the AWS CLI 2.9 or later on PATH",
                             profile->name);
    h->data = keys;

    auto_buffer struct buffer config = {0};
    profile_write_config(profile, &config);
    hutch_tmpfs(h, hutch_path(h, "~/.aws"));
    hutch_text_file(h, hutch_path(h, "~/.aws/config"), buffer_text(&config), HUTCH_WRITE);
    const char *bundle = profile_get(profile, "ca_bundle");
    if (bundle) {
        hutch_share_file(h, hutch_path(h, bundle));
        hutch_share(h, "authorities", hutch_path(h, bundle));
    }
    set_variables(h, profile);
    allow_hosts(h, profile);
    return keys_plan(h, keys);
}

static int32_t prepare(hutch *h)
{
    return h->data ? keys_prepare(h, h->data) : 0;
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    (void)json;
    if (h->data && text_equal(type, "started"))
        keys_start(h, h->data);
    return 0;
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare, .event = event)
