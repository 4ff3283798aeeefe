#include "redirects.h"

#include <string.h>

#include <openssl/sha.h>

#include "form.h"
#include "helpers/buffer.h"
#include "helpers/cleanup.h"
#include "target.h"

static bool is_download(const struct stream *stream)
{
    return stream->exchange->site->sealed && list_has(LIST("GET", "HEAD"), stream->request.method);
}

/* Clients spell escapes in their own ways. Never 0. */
static uint64_t fingerprint(const struct origin *origin, const char *target)
{
    auto_arena struct arena scratch = {0};
    struct fields query = form_parse(&scratch, form_of_target(target), "&");
    const char *path = target_decode(&scratch, target, strcspn(target, "?"));
    const char *text =
        arena_printf(&scratch, "%s %s %s", origin->text, form_write(&scratch, &query), path);
    uint64_t digest[SHA256_DIGEST_LENGTH / sizeof(uint64_t)] = {0};
    SHA256((const unsigned char *)text, strlen(text), (unsigned char *)digest);
    return digest[0] | 1;
}

void redirects_note(struct stream *stream)
{
    const char *url = text_after(fields_get(&stream->response.headers, "Location"), "https://");
    const char *target = url ? strchr(url, '/') : NULL;
    struct origin origin;
    if (!is_download(stream) || stream->response.status / 100 != 3 || !target ||
        !origin_parse(&stream->arena, arena_copy(&stream->arena, url, (size_t)(target - url)),
                      false, &origin))
        return;
    struct keeper *keeper = stream->exchange->keeper;
    keeper->redirects[keeper->redirect_count++ % REDIRECTS_KEPT] = fingerprint(&origin, target);
}

bool redirects_lead_to(struct stream *stream)
{
    const struct site *site = stream->exchange->site;
    if (!is_download(stream) || site->count == 0 || stream->exchange->keeper->redirect_count == 0)
        return false;
    uint64_t wanted = fingerprint(&site->origin, stream->request.target);
    for (size_t i = 0; i < REDIRECTS_KEPT; i++)
        if (stream->exchange->keeper->redirects[i] == wanted)
            return true;
    return false;
}
