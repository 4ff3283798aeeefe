#include "presented.h"

#include <ctype.h>
#include <string.h>

#include "coding.h"
#include "form.h"
#include "helpers/cleanup.h"
#include "sigv4.h"

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"

enum { SCHEME_MAX = 16, USER_MAX = 32, NAME_SHOWN_MAX = 32 };

static const char *const header_endings[] = {"authorization",
                                             "authentication",
                                             "auth",
                                             "cookie",
                                             "password",
                                             "secret",
                                             "api-key",
                                             "apikey",
                                             "auth-key",
                                             "access-key",
                                             "subscription-key",
                                             "api-token",
                                             "auth-token",
                                             "access-token",
                                             "authorization-token",
                                             "security-token",
                                             "session-token",
                                             "s3session-token",
                                             "private-token",
                                             "job-token",
                                             "deploy-token",
                                             "vault-token",
                                             "art-api",
                                             "auth-config",
                                             NULL};

static const char *const key_parameters[] = {
    "key",         "$key",          "api_key",       "api-key",      "apikey", "access_token",
    "oauth_token", "bearer_token",  "private_token", "job_token",    "auth",   "authorization",
    "password",    "refresh_token", "client_secret", "$httpheaders", NULL};

/* A download's redirect brings these, so a host that has no credential of ours may get them. */
static const char *const presigned_parameters[] = {"token",
                                                   "sig",
                                                   "signature",
                                                   "awsaccesskeyid",
                                                   "googleaccessid",
                                                   "x-amz-signature",
                                                   "x-amz-credential",
                                                   "x-amz-security-token",
                                                   "x-goog-signature",
                                                   "x-goog-credential",
                                                   NULL};

static bool is_among(const char *const *names, const char *name)
{
    while (*names && strcasecmp(*names, name) != 0)
        names++;
    return *names;
}

bool presented_is_parameter(const char *name)
{
    return is_among(key_parameters, name) || is_among(presigned_parameters, name);
}

const char *presented_owner(const struct site *site)
{
    return site->count > 0 ? site->credentials[0]->name : "";
}

static void add_use(struct stream *stream, struct use use)
{
    *ARENA_PUSH(&stream->arena, stream->uses, stream->use_count) = use;
}

void presented_secrets(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    const char *authorization = fields_get(&stream->request.headers, "Authorization");
    const char *basic = authorization ? basic_decode(&stream->arena, authorization) : NULL;
    for (size_t i = 0; i < site->count; i++) {
        const struct credential *credential = site->credentials[i];
        const char *placeholder = credential_text(credential, "placeholder");
        if (!credential->anywhere || !placeholder)
            continue;
        bool found = basic && strstr(basic, placeholder);
        EACH_FIELD (field, &stream->request.headers)
            found = found || strstr(field->value, placeholder);
        if (found)
            add_use(stream, (struct use){credential, .place = IN_ANY_HEADER});
    }
}

static const char *shown_name(const char *name)
{
    bool plain = strlen(name) <= NAME_SHOWN_MAX && !name[strspn(name, LETTERS "0123456789$-_")];
    return plain ? name : "with a long name";
}

bool presented_refuse(struct stream *stream, const char *kind, const char *name)
{
    return stream_refuse(stream, NOTICE_FOREIGN,
                         "the %s %s holds a credential that hutch did not give, and under --seal "
                         "no other may go out",
                         kind, shown_name(name));
}

/* A placeholder that must look like a JWT is the signature of one. */
static bool is_placeholder(const struct credential *credential, const char *text)
{
    const char *placeholder = credential_text(credential, "placeholder");
    const char *dot = strrchr(text, '.');
    return !credential->signs &&
           (text_equal(text, placeholder) || (dot && !credential->anywhere && !strchr(text, ' ') &&
                                              text_equal(dot + 1, placeholder)));
}

/* A server stores or passes on what it does not take for a credential, as the Kubernetes API does
 * for a pod, and the sandbox could read the real value there. */
static bool is_its_place(const struct use *use, const char *name)
{
    const struct credential *credential = use->credential;
    if (use->place == IN_QUERY)
        return list_has(credential->parameters, name);
    return use->place == IN_BODY || !*credential->headers || is_among(credential->headers, name);
}

bool presented_claim(struct stream *stream, const char *name, const char *text, struct use use)
{
    const struct site *site = stream->exchange->site;
    for (size_t i = 0; i < site->count; i++) {
        use.credential = site->credentials[i];
        if (!is_placeholder(use.credential, text))
            continue;
        /* A --secret is swapped in headers alone, and has its use already. */
        if (use.credential->anywhere)
            return use.place == IN_HEADER || use.place == IN_BASIC;
        if (!is_its_place(&use, name))
            return stream_refuse(stream, NOTICE_FOREIGN, "hutch does not send %s in the %s %s",
                                 use.credential->name,
                                 use.place == IN_QUERY ? "parameter" : "header", shown_name(name));
        add_use(stream, use);
        return true;
    }
    return false;
}

/* Some servers take a token for the user's name, so the other half must not be one. */
static bool is_name(const char *text)
{
    return strlen(text) < USER_MAX || strchr(text, '@');
}

static bool claim_basic(struct stream *stream, size_t header, char *user)
{
    char *password = strchr(user, ':');
    if (!password)
        return false;
    *password++ = '\0';
    struct use use = {.place = IN_BASIC, .header = header, .before = "", .after = ""};
    struct use as_password = use, as_user = use;
    as_password.before = arena_printf(&stream->arena, "%s:", user);
    as_user.after = arena_printf(&stream->arena, ":%s", password);
    const struct site *site = stream->exchange->site;
    bool known = false;
    for (size_t i = 0; i < site->count; i++)
        known |= text_equal(credential_text(site->credentials[i], "user"), user);
    /* A server goes by the password if there is one, so only the usual fillers may be there. */
    return ((known || is_name(user)) &&
            presented_claim(stream, "Authorization", password, as_password)) ||
           (is_among(LIST("", "x", "x-oauth-basic", "api_token"), password) &&
            presented_claim(stream, "Authorization", user, as_user));
}

static bool claim_signature(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    struct signing *signing = arena_alloc(&stream->arena, sizeof *signing);
    const char *error = sigv4_parse(&stream->arena, &stream->request, signing);
    if (error)
        return stream_refuse(stream, NOTICE_FOREIGN, "%s", error);
    for (size_t i = 0; i < site->count; i++) {
        if (!text_equal(credential_text(site->credentials[i], "key-id-placeholder"),
                        signing->key_id))
            continue;
        stream->signing = signing;
        add_use(stream, (struct use){site->credentials[i], .place = IN_SIGNATURE});
        return true;
    }
    return false;
}

static bool claim_header(struct stream *stream, size_t header)
{
    const struct field *field = &stream->request.headers.items[header];
    if (strcasecmp(field->name, "Authorization") == 0 && text_after(field->value, "AWS4-"))
        return claim_signature(stream);
    char *basic = basic_decode(&stream->arena, field->value);
    if (basic)
        return strcasecmp(field->name, "Authorization") == 0 && claim_basic(stream, header, basic);
    size_t scheme = strspn(field->value, LETTERS "-");
    scheme = scheme <= SCHEME_MAX && field->value[scheme] == ' ' ? scheme + 1 : 0;
    struct use use = {.place = IN_HEADER,
                      .header = header,
                      .after = "",
                      .before = arena_copy(&stream->arena, field->value, scheme)};
    if (strcasecmp(field->name, "Authorization") == 0)
        use.unwrapped =
            token_unwrap(&stream->arena, stream->exchange->keeper->wrap_key,
                         presented_owner(stream->exchange->site), field->value + scheme);
    if (use.unwrapped)
        add_use(stream, use);
    return use.unwrapped || presented_claim(stream, field->name, field->value + scheme, use);
}

static bool carries_credential(struct stream *stream, const struct field *field)
{
    const char *name = field_name(&stream->arena, field);
    const struct site *site = stream->exchange->site;
    /* For browsers, which cannot set headers, some APIs take a key as a subprotocol. */
    if (text_equal(name, "sec-websocket-protocol"))
        return strcasestr(field->value, "bearer") || strcasestr(field->value, "api-key");
    for (size_t i = 0; i < site->count; i++)
        if (is_among(site->credentials[i]->headers, name) ||
            is_among(site->credentials[i]->headers, field->name))
            return true;
    for (const char *const *ending = header_endings; *ending; ending++)
        if (text_ends(name, *ending) &&
            (strlen(name) == strlen(*ending) || name[strlen(name) - strlen(*ending) - 1] == '-'))
            /* An object's own metadata is stored, and must never get a real value. */
            return !strstr(name, "-meta-");
    return false;
}

static bool parameter_carries_credential(const struct stream *stream, const char *name)
{
    const struct site *site = stream->exchange->site;
    for (size_t i = 0; i < site->count; i++)
        if (is_among(site->credentials[i]->parameters, name))
            return true;
    return is_among(key_parameters, name) ||
           (site->count > 0 && !stream->redirected && is_among(presigned_parameters, name));
}

static bool judge_query(struct stream *stream)
{
    struct fields query = form_parse(&stream->arena, form_of_target(stream->request.target), "&;");
    EACH_FIELD (field, &query)
        if (*field->value && parameter_carries_credential(stream, field->name) &&
            !presented_claim(stream, field->name, field->value, (struct use){.place = IN_QUERY}))
            return presented_refuse(stream, "parameter", field->name);
    return true;
}

bool presented_judge(struct stream *stream)
{
    const struct fields *headers = &stream->request.headers;
    EACH_FIELD (field, headers)
        if (*field->value && carries_credential(stream, field) &&
            !claim_header(stream, (size_t)(field - headers->items)))
            return presented_refuse(stream, "header", field->name);
    return judge_query(stream);
}
