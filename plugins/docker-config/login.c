#include "login.h"

#include "common/dotted.h"
#include "common/seal.h"
#include "helpers/base64.h"

/* A registry's API, and the places where registries exchange a login for a short-lived token. */
static const char requests[] =
    "{\"headers\": [\"Authorization\"], \"anonymous\": [\"GET,HEAD */**\"],"
    " \"only\": [\"* */v2\", \"* */v2/\", \"* */v2/_catalog\", \"* */v2/**/manifests/*\","
    "  \"* */v2/**/blobs/**\", \"* */v2/**/tags/list\", \"* */v2/**/referrers/*\"],"
    " \"exchanges\": [\"* */token\", \"* */auth\", \"* */v2/token\", \"* */v2/auth\", \"* "
    "*/jwt/auth\","
    "  \"* */service/token\", \"* */oauth/token\", \"* */oauth2/token\","
    "  \"* */artifactory/api/docker/*/v2/token\", \"* */repository/*/v2/token\"]}";

/* Public registries whose login also goes to other hosts. */
static const struct {
    const char *registry, *hosts;
} relatives[] = {{"index.docker.io", "registry-1.docker.io auth.docker.io"},
                 {"docker.io", "index.docker.io registry-1.docker.io auth.docker.io"},
                 {"registry.gitlab.com", "gitlab.com"}};

const struct json *login_entry(hutch *h, const char *user, const char *secret)
{
    struct arena *arena = hutch_arena(h);
    struct json *entry = dotted_object(arena);
    const char *both = hutch_format(h, "%s:%s", user, secret);
    if (text_equal(user, "<token>"))
        dotted_set(arena, entry, "identitytoken", arena_strdup(arena, secret));
    else
        dotted_set(arena, entry, "auth", base64_encode(arena, both, strlen(both)));
    return entry;
}

static char *decode(struct arena *arena, const char *text)
{
    static const char alphabet[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    char *decoded = arena_alloc(arena, strlen(text) + 1), *end = decoded;
    unsigned bits = 0, count = 0;
    for (const char *digit = NULL; *text && (digit = strchr(alphabet, *text)); text++) {
        bits = (bits << 6 | (unsigned)(digit - alphabet)) & 0xffff;
        if ((count += 6) >= 8)
            *end++ = (char)(bits >> (count -= 8));
    }
    return decoded;
}

static const char *const *hosts_of(hutch *h, const struct login *login)
{
    struct strings hosts = {0};
    for (size_t i = 0; i < COUNT(relatives); i++)
        if (text_equal(login->rule, relatives[i].registry))
            hosts = text_split(hutch_arena(h), relatives[i].hosts, " ");
    strings_add(hutch_arena(h), &hosts, login->rule);
    /* Clients fall back to plain HTTP for a registry on this machine. */
    if (text_after(login->rule, "localhost:") || text_after(login->rule, "127.0.0.1:"))
        strings_add(hutch_arena(h), &hosts, hutch_format(h, "http://%s", login->rule));
    return hosts.items;
}

static void seal_stored(hutch *h, struct login *login, struct json *description)
{
    struct arena *arena = hutch_arena(h);
    const char *user = dotted_text(login->entry, "username"),
               *secret = dotted_text(login->entry, "password");
    const char *auth = dotted_text(login->entry, "auth");
    char *pair = auth ? decode(arena, auth) : NULL, *colon = pair ? strchr(pair, ':') : NULL;
    if (colon)
        *colon = '\0', user = pair, secret = colon + 1;
    if (dotted_text(login->entry, "identitytoken"))
        user = "<token>", secret = dotted_text(login->entry, "identitytoken");
    const char *bearer = dotted_text(login->entry, "registrytoken");
    dotted_set(arena, description, "user", user);
    dotted_set(arena, description, "value", bearer ? bearer : secret ? secret : "");
    struct json *entry = dotted_object(arena);
    dotted_set(arena, entry, "registrytoken", login->placeholder);
    login->entry = bearer ? entry : login_entry(h, user ? user : "", login->placeholder);
}

void login_seal(hutch *h, struct login *login)
{
    struct arena *arena = hutch_arena(h);
    struct json *description = dotted_parse(arena, requests);
    login->placeholder = seal_placeholder(h);
    dotted_set(arena, description, "name", login->renewal.name);
    dotted_set_list(arena, description, "hosts", hosts_of(h, login));
    dotted_set(arena, description, "placeholder", login->placeholder);
    if (login->helper) {
        dotted_set(arena, description, "access", "Secret");
        dotted_set(arena, description, "user-from", "Username");
    } else {
        seal_stored(h, login, description);
    }
    if (login->lasts)
        dotted_set_number(arena, description, "lasts", login->lasts);
    seal_describe(h, description, login->helper ? &login->renewal.program : NULL);
}
