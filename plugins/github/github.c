/* Makes the user's GitHub token a secret, and has gh and git use its placeholder. */
#include <ctype.h>

#include "hosts.h"

#define PUBLIC_HOST "github.com"

/* Archives, release files and LFS objects come from these, by links that carry their own key. */
static const char *const download_hosts[] = {"codeload.github.com", "objects.githubusercontent.com",
                                             "release-assets.githubusercontent.com",
                                             "github-cloud.githubusercontent.com"};
static const char *const lfs_upload_hosts[] = {"github-cloud.s3.amazonaws.com", "lfs.github.com"};

/* Workflows' logs and artifacts lie in numbered storage accounts. Anyone may own a later number. */
enum { RESULT_STORES = 20 };

struct instance {
    const char *host;
    const char *variable, *other_variable; /* that gh reads, in this order */
    struct strings token_hosts;
    const char *graphql; /* HOST/PATH */
    bool is_server;      /* GitHub Enterprise Server */
};

static struct instance find_instance(hutch *h)
{
    struct arena *arena = hutch_arena(h);
    const char *named = hutch_getenv("GH_HOST");
    char *host = text_trim(arena, named ? named : PUBLIC_HOST);
    for (char *at = host; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    if (!text_equal(host, PUBLIC_HOST) && !text_ends(host, ".ghe.com"))
        return (struct instance){host,
                                 "GH_ENTERPRISE_TOKEN",
                                 "GITHUB_ENTERPRISE_TOKEN",
                                 text_split(arena, host, ""),
                                 hutch_format(h, "%s/api/graphql", host),
                                 .is_server = true};
    const char *hosts = hutch_format(h, "%s api.%s uploads.%s", host, host, host);
    struct instance cloud = {host, "GH_TOKEN", "GITHUB_TOKEN", text_split(arena, hosts, " "),
                             hutch_format(h, "api.%s/graphql", host)};
    if (text_equal(host, PUBLIC_HOST))
        strings_add(arena, &cloud.token_hosts, "raw.githubusercontent.com");
    return cloud;
}

static void allow_only_reading(hutch *h, const struct instance *github)
{
    for (size_t i = 0; i < github->token_hosts.count; i++)
        hutch_imply(h, "allow-http",
                    hutch_format(h, "GET,HEAD %s/**", github->token_hosts.items[i]), 0);
    hutch_imply(h, "allow-http", hutch_format(h, "GRAPHQL %s", github->graphql), 0);
    /* On a server the API shares the host, and is deeper than this. */
    hutch_imply(h, "allow-http", hutch_format(h, "POST %s/*/*/git-upload-pack", github->host), 0);
    hutch_imply(h, "allow-http", hutch_format(h, "LFS %s/*/*/info/lfs/objects/batch", github->host),
                0);
}

static void allow_storage(hutch *h, bool writing)
{
    const uint32_t exactly = HUTCH_EXACT | HUTCH_OPTIONAL;
    for (size_t i = 0; i < COUNT(download_hosts); i++)
        hutch_allow_host(h, download_hosts[i], exactly);
    for (size_t i = 0; writing && i < COUNT(lfs_upload_hosts); i++)
        hutch_allow_host(h, lfs_upload_hosts[i], exactly);
    hutch_allow_host(h, "actions.githubusercontent.com", HUTCH_OPTIONAL);
    for (int i = 0; i < RESULT_STORES; i++)
        hutch_allow_host(h, hutch_format(h, "productionresultssa%d.blob.core.windows.net", i),
                         exactly);
}

static void configure_git(hutch *h, const struct instance *github)
{
    const char *host = github->host;
    const char *helper = hutch_format(h, "credential.https://%s.helper", host);
    hutch_git_setting(h, helper, "");
    hutch_git_setting(h, helper,
                      hutch_format(h,
                                   "!f() { test \"$1\" != get || printf "
                                   "\"username=x-access-token\\npassword=%%s\\n\" \"$%s\"; }; f",
                                   github->variable));
    if (hutch_enabled(h, "ssh") || hutch_enabled(h, "ssh-keys"))
        return;
    const char *rewrite = hutch_format(h, "url.https://%s/.insteadOf", host);
    hutch_git_setting(h, rewrite, hutch_format(h, "git@%s:", host));
    hutch_git_setting(h, rewrite, hutch_format(h, "ssh://git@%s/", host));
}

static int32_t plan(hutch *h)
{
    const char *mode = hutch_value(h, "github");
    if (mode && !text_equal(mode, "read"))
        return hutch_fail(h, "--github=%s: write --github, or --github=read", mode);
    struct instance github = find_instance(h);
    if (!*github.host ||
        github.host[strspn(github.host, "abcdefghijklmnopqrstuvwxyz0123456789.-:")])
        return hutch_fail(h, "--github: GH_HOST must be a host name, such as github.example.com");

    const char *hosts = text_join(hutch_arena(h), github.token_hosts.items, ",");
    const char *port = strpbrk(hosts, ".:") ? "" : ":443";
    hutch_imply(h, "secret", hutch_format(h, "%s=%s%s", github.variable, hosts, port), 0);
    if (mode)
        allow_only_reading(h, &github);
    if (github.is_server)
        hutch_allow_host(h, hutch_format(h, "%s%s", hosts, strchr(hosts, ':') ? "" : ":443"),
                         HUTCH_PRIVATE | HUTCH_EXACT | HUTCH_OPTIONAL);
    if (!text_equal(github.host, PUBLIC_HOST))
        hutch_setenv(h, "GH_HOST", github.host, 0);
    else
        allow_storage(h, !mode);
    /* Git asks without a credential first. */
    for (size_t i = 0; i < github.token_hosts.count; i++)
        hutch_share(h, "seal-anonymous",
                    hutch_format(h, "GET,HEAD %s/**", github.token_hosts.items[i]));
    configure_git(h, &github);
    const char *logins = path_real(hutch_arena(h), hosts_path(h));
    return path_exists(logins) ? hutch_guard(h, logins, HUTCH_MASK) : 0;
}

static bool has_own_source(hutch *h, const char *variable)
{
    for (const char *const *option = LIST("secret-file", "secret-command"); *option; option++)
        for (const char *const *item = hutch_option(h, *option); item && *item; item++)
            if (text_after(text_after(*item, variable), "="))
                return true;
    return false;
}

static bool is_given(const char *token)
{
    return token && *token;
}

static int32_t prepare(hutch *h)
{
    struct instance github = find_instance(h);
    if (has_own_source(h, github.variable))
        return 0;
    const char *token = hutch_get_secret(h, github.variable);
    if (!is_given(token))
        token = hutch_get_secret(h, github.other_variable);
    if (!is_given(token))
        token = hutch_output(h, LIST("gh", "auth", "token", "--hostname", github.host));
    int32_t result = is_given(token) ? 0 : hosts_token(h, github.host, &token);
    if (result == 0 && !is_given(token))
        result = hutch_missing(h, "github",
                               "no token for %s in %s, from \"gh auth token\" or in %s; log in "
                               "with \"gh auth login\"",
                               github.host, github.variable, hosts_path(h));
    return result < 0 ? result : hutch_put_secret(h, github.variable, token ? token : "");
}

HUTCH_PLUGIN(.plan = plan, .prepare = prepare)
