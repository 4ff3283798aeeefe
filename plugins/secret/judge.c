#include "judge.h"

#include <fnmatch.h>
#include <string.h>

#include "form.h"
#include "presented.h"
#include "redirects.h"
#include "sigv4.h"
#include "target.h"
#include "tokens.h"

static bool is_method(const struct stream *stream, const char *const *methods)
{
    return list_has(methods, stream->request.method);
}

/* These make some servers act on another method or path than the one that was judged. */
static const char *overriding_header(struct stream *stream)
{
    static const char *const names[] = {"X-HTTP-Method-Override", "X-HTTP-Method",
                                        "X-Method-Override",      "X-Original-URL",
                                        "X-Rewrite-URL",          NULL};
    EACH_FIELD (field, &stream->request.headers)
        for (const char *const *known = names; *known; known++)
            if (strcasecmp(field_name(&stream->arena, field), *known) == 0)
                return *known;
    return NULL;
}

/* Makes sure that the server acts on the method and the path that are judged. */
static bool make_plain(struct stream *stream, const char *option)
{
    const char *header = overriding_header(stream);
    if (!stream->clean_path)
        return stream_refuse(stream, NOTICE_MALFORMED,
                             "the path has a broken escape or a disguised \"..\"");
    stream->path = stream->clean_path;
    if (header)
        return stream_refuse(stream, NOTICE_MALFORMED, "%s would get around the rules", header);
    /* A server that ignores such a body reads it as a further request. */
    if (is_method(stream, LIST("GET", "HEAD")) && stream->request.has_body)
        return stream_refuse(stream, NOTICE_MALFORMED, "under %s, a GET or HEAD cannot have a body",
                             option);
    return true;
}

/* A POST may pass on condition that its body only reads. */
static bool is_covered(struct stream *stream, const struct rules *rules)
{
    const struct head *request = &stream->request;
    if (rules_find(rules, request->method, stream->clean_path))
        return true;
    if (!text_equal(request->method, "POST") || strchr(request->target, '?') ||
        fields_get(&request->headers, "Content-Encoding"))
        return false;
    enum gathering wanted = rules_find(rules, "GRAPHQL", stream->clean_path) ? GATHER_GRAPHQL
                            : rules_find(rules, "LFS", stream->clean_path)   ? GATHER_LFS
                                                                             : GATHER_NOTHING;
    if (!wanted || (stream->gathering && stream->gathering != wanted))
        return false;
    stream->gathering = wanted;
    return true;
}

static bool judge_by_rules(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    if (!make_plain(stream, "--allow-http"))
        return false;
    return ((site->enforced.count == 0 || is_covered(stream, &site->enforced)) &&
            is_covered(stream, &site->allowed)) ||
           stream_refuse_by_rule(stream, NOTICE_RULE, "no rule covers this request");
}

/* A rule that ends in a wildcard for whole paths does not name a call. */
static bool is_named_by_rule(const struct stream *stream)
{
    const struct rules *rules = &stream->exchange->site->allowed;
    for (size_t i = 0; i < rules->count; i++)
        if (!strstr(rules->items[i].pattern, "**") &&
            rules_find(&(struct rules){&rules->items[i], 1}, stream->request.method,
                       stream->clean_path))
            return true;
    return false;
}

static bool refuse_new_key(struct stream *stream)
{
    return stream_refuse_by_rule(stream, NOTICE_NEW_KEY,
                                 "this call can return a new credential or carry a stranger's");
}

static bool may_be_refused_call(struct stream *stream)
{
    const struct rules *refused = &stream->exchange->site->refused;
    const char *target = stream->request.target;
    /* The name of an object in S3 need not be a path that can be normalised. */
    if (refused->count == 0 || (!stream->clean_path && !stream->signing))
        return refused->count > 0;
    /* Many servers let a request override its own method. */
    target = target_decode(&stream->arena, target, strlen(target));
    bool overrides =
        overriding_header(stream) || strcasestr(target, "httpMethod") || strstr(target, "_method=");
    for (const char *const *path = LIST(stream->path, stream->clean_path); *path; path++)
        if (rules_may_cover(refused, stream->request.method, *path) ||
            (overrides && rules_may_cover(refused, "POST", *path)))
            return true;
    return false;
}

/* A query can name a stranger's upload session, and a form in parts can hold their signature. */
static bool is_anonymous_call(struct stream *stream)
{
    const struct head *request = &stream->request;
    if (is_method(stream, LIST("GET", "HEAD")))
        return stream->exchange->site->count == 0 || stream->redirected ||
               is_covered(stream, &stream->exchange->site->anonymous);
    EACH_FIELD (field, &request->headers)
        if (strcasecmp(field->name, "Content-Type") == 0 && strcasestr(field->value, "multipart"))
            return false;
    return !strchr(request->target, '?') && is_covered(stream, &stream->exchange->site->anonymous);
}

static bool judge_anonymous(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    if (site->count == 0 && site->allowed.count > 0)
        return true;
    stream->anonymous = true;
    if (is_anonymous_call(stream))
        return make_plain(stream, "--seal");
    if (site->count == 0)
        return stream_refuse(stream, NOTICE_ANONYMOUS,
                             "under --seal, a host that you did not name only serves downloads; %s",
                             site->host_advice);
    return stream_refuse(stream, NOTICE_ANONYMOUS,
                         "under --seal, a request to %s must carry the credential that hutch gave",
                         site->origin.authority);
}

/* Those two services tell a call that makes a key by its body alone. */
static bool needs_body(const struct signing *signing)
{
    return !signing->payload || text_equal(signing->service, "sts") ||
           text_equal(signing->service, "iam");
}

static bool is_within_scope(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    for (size_t i = 0; i < stream->use_count && !stream->exchanges; i++) {
        /* An exchanged token may be as strong as the login that got it. */
        const struct credential *credential = stream->uses[i].unwrapped && site->count > 0
                                                  ? site->credentials[0]
                                                  : stream->uses[i].credential;
        struct rules only = {0};
        if (!credential || credential->only.count == 0)
            continue;
        rules_select(&stream->arena, &credential->only, &site->origin, &only);
        if (!rules_find(&only, stream->request.method, stream->clean_path) &&
            !is_named_by_rule(stream))
            return stream_refuse_by_rule(
                stream, NOTICE_NEW_KEY,
                "this is no known use of the credential, and could return another");
        stream->path = stream->clean_path;
    }
    return true;
}

static bool gather_for(struct stream *stream, enum gathering gathering)
{
    if (stream->gathering)
        return stream_refuse_by_rule(stream, NOTICE_RULE, "no rule covers this request");
    stream->gathering = gathering;
    return true;
}

/* An exchange is free of the credential's other limits, so every server must read it as one. */
static bool is_plain_exchange(struct stream *stream)
{
    const struct rules *exchanges = &stream->exchange->site->exchanges;
    return make_plain(stream, "--seal") &&
           (rules_find(exchanges, stream->request.method, stream->path) ||
            stream_refuse(stream, NOTICE_MALFORMED, "the path is a disguised token exchange"));
}

static bool judge_under_seal(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    const struct head *request = &stream->request;
    stream->redirected = redirects_lead_to(stream);
    if (!presented_judge(stream))
        return false;
    if (tokens_is_refresh(stream)) {
        if (!text_equal(request->method, "POST") || strchr(request->target, '?') || stream->signing)
            return stream_refuse(stream, NOTICE_MALFORMED, "a refresh is a POST without a query");
        return make_plain(stream, "--seal") && gather_for(stream, GATHER_TOKEN);
    }
    if (may_be_refused_call(stream) && !is_named_by_rule(stream))
        return refuse_new_key(stream);
    stream->exchanges =
        !stream->signing && rules_may_cover(&site->exchanges, request->method, stream->path);
    if (!is_within_scope(stream) || (stream->exchanges && !is_plain_exchange(stream)))
        return false;
    if (stream->exchanges && request->has_body)
        return gather_for(stream, GATHER_TOKEN);
    if (stream->signing)
        return !needs_body(stream->signing) || gather_for(stream, GATHER_SIGNED);
    /* A token that anyone can get, from a host that nobody named, is no credential. */
    return (stream->use_count > 0 && site->count > 0) || judge_anonymous(stream);
}

bool judge_head(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    const struct head *request = &stream->request;
    const char *target = request->target;
    if (!target || *target != '/' || strpbrk(target, "# \t") || is_method(stream, LIST("CONNECT")))
        return stream_refuse(stream, NOTICE_MALFORMED, "the request's target is not a path");
    stream->path = arena_copy(&stream->arena, target, strcspn(target, "?"));
    stream->clean_path = target_normalise(&stream->arena, stream->path);
    if (!*request->method ||
        request->method[strspn(request->method, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-_")] ||
        is_method(stream, LIST("GRAPHQL", "LFS")))
        return stream_refuse(stream, NOTICE_MALFORMED, "the request's method is not known");
    if (fields_count(&request->headers, "Host") != 1 ||
        !site_is(site, fields_get(&request->headers, "Host")))
        return stream_refuse(stream, NOTICE_HOST, "the request needs one Host header, for %s",
                             site->origin.authority);
    if (fields_count(&request->headers, "Authorization") > 1)
        return stream_refuse(stream, NOTICE_MALFORMED,
                             "the request has more than one Authorization header");
    presented_secrets(stream);
    if ((site->allowed.count > 0 && !judge_by_rules(stream)) ||
        (site->sealed && !judge_under_seal(stream)))
        return false;
    const char *fault = stream->exchange->server_fault;
    return !fault || stream_refuse(stream, NOTICE_UPSTREAM, "%s", fault);
}

static bool is_refused_action(const struct credential *credential, const char *action)
{
    auto_arena struct arena scratch = {0};
    const struct json *patterns = json_get(credential->description, "refuse-actions");
    for (const char *const *pattern = json_strings(&scratch, patterns); *pattern; pattern++)
        if (fnmatch(*pattern, text_trim(&scratch, action), FNM_CASEFOLD) == 0)
            return true;
    return false;
}

static bool names_refused_action(const struct credential *credential, const char *name,
                                 const char *value)
{
    return (strcasecmp(name, "Action") == 0 || strcasecmp(name, "Operation") == 0) &&
           is_refused_action(credential, value);
}

/* The body may be large, so it is read a parameter at a time. */
static bool form_makes_key(struct stream *stream, const struct credential *credential)
{
    enum { PAIR_MAX = 256 };
    bool found = false;
    for (const char *at = stream->gathered.bytes, *end = at + stream->gathered.size;
         at < end && !found; at += strcspn(at, "&;") + 1) {
        auto_arena struct arena scratch = {0};
        size_t size = strcspn(at, "&;");
        char *name = target_decode(&scratch, at, size < PAIR_MAX ? size : PAIR_MAX);
        char *value = strchr(name, '=');
        if (value) {
            *value++ = '\0';
            found = names_refused_action(credential, name, value);
        }
    }
    return found;
}

/* An action is named in the query, a form, a header or the path. S3's CreateSession is a bare
 * "?session". */
static bool makes_key(struct stream *stream, const struct credential *credential)
{
    struct arena *arena = &stream->arena;
    struct fields named = form_parse(arena, form_of_target(stream->request.target), "&;");
    bool found = fields_get(&named, "session") && is_refused_action(credential, "CreateSession");
    if (!text_equal(stream->signing->service, "s3")) {
        const char *path = target_decode(arena, stream->path, strlen(stream->path));
        found |=
            (stream->gathered.size > 0 && form_makes_key(stream, credential)) ||
            (strstr(path, "/operation/") && is_refused_action(credential, strrchr(path, '/') + 1));
    }
    EACH_FIELD (field, &named)
        found |= names_refused_action(credential, field->name, field->value);
    EACH_FIELD (field, &stream->request.headers) {
        const char *dot = strrchr(field->value, '.');
        found |= strcasecmp(field->name, "X-Amz-Target") == 0 &&
                 is_refused_action(credential, dot ? dot + 1 : field->value);
    }
    return found;
}

bool judge_signature(struct stream *stream)
{
    struct signing *signing = stream->signing;
    const struct use *use = stream->uses;
    while (use->place != IN_SIGNATURE)
        use++;
    if (!signing->payload)
        signing->payload =
            sigv4_hash(&stream->arena, buffer_text(&stream->gathered), stream->gathered.size);
    if (!sigv4_verify(&stream->arena, &stream->request, signing,
                      credential_text(use->credential, "placeholder")))
        return stream_refuse(stream, NOTICE_FOREIGN,
                             "the signature was not made with the keys that hutch gave");
    /* The action in a packed body cannot be seen. */
    bool hidden = stream->gathering == GATHER_SIGNED &&
                  list_has(LIST("sts", "iam"), signing->service) &&
                  (signing->chunked || fields_get(&stream->request.headers, "Content-Encoding"));
    return !(hidden || makes_key(stream, use->credential)) || is_named_by_rule(stream) ||
           refuse_new_key(stream);
}
