#include "common/seal.h"

#include <sys/random.h>

enum { PLACEHOLDER_LENGTH = 40 };

const char *seal_placeholder(hutch *h)
{
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
    unsigned char noise[PLACEHOLDER_LENGTH] = {0};
    /* It need not be secret, only unlike other text, so a failure costs nothing. */
    (void)!getrandom(noise, sizeof noise, GRND_INSECURE);
    char *placeholder = arena_alloc(hutch_arena(h), sizeof noise + 1);
    for (size_t i = 0; i < sizeof noise; i++)
        placeholder[i] = alphabet[noise[i] % (sizeof alphabet - 1)];
    return placeholder;
}

const char *seal_value(hutch *h, const char *name, const char *url, const char *value)
{
    const char *placeholder = seal_placeholder(h);
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, "{\"name\":");
    buffer_add_json(&text, name);
    buffer_add_text(&text, ",\"hosts\":");
    buffer_add_json_list(&text, LIST(url));
    buffer_add_text(&text, ",\"value\":");
    buffer_add_json(&text, value);
    const char *const *downloads =
        LIST("GET,HEAD */**", "POST */**/git-upload-pack", "POST */**/-/npm/v1/security/**");
    for (const char *const *key = LIST("anonymous", "only"); *key; key++) {
        buffer_printf(&text, ",\"%s\":", *key);
        buffer_add_json_list(&text, downloads);
    }
    buffer_printf(&text, ",\"placeholder\":\"%s\"}", placeholder);
    hutch_share(h, "seal", text.bytes);
    return placeholder;
}

void seal_describe(hutch *h, const struct json *description, const struct hutch_program *program)
{
    auto_buffer struct buffer text = {0};
    json_write(&text, description, 0);
    if (program) {
        text.size--; /* the closing brace */
        buffer_add_text(&text, ",\"command\":");
        buffer_add_json_list(&text, program->argv);
        buffer_add_text(&text, ",\"environment\":");
        buffer_add_json_list(&text, program->env ? program->env : LIST(NULL));
        buffer_add_text(&text, ",\"input\":");
        buffer_add_json(&text, program->input);
        buffer_add_text(&text, "}");
    }
    hutch_share(h, "seal", text.bytes);
}

void seal_offer(hutch *h, const char *name, const struct json *output)
{
    auto_buffer struct buffer text = {0};
    json_write(&text, output ? output : &(struct json){.type = JSON_OBJECT}, 0);
    hutch_put_secret(h, hutch_format(h, "output for %s", name), text.bytes);
}

void seal_list_readable(hutch *h, const char *name)
{
    hutch_share(h, "status", hutch_format(h, "credential %s: readable inside", name));
}
