/* What is read, once written, reads the same. */
#include <stdlib.h>

#include "fuzz.h"
#include "helpers/git_config.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    auto_buffer struct buffer text = {0};
    struct git_config first = {0}, second = {0};
    unsigned line = 0;
    if (git_config_parse(&arena, (const char *)data, size, &first, &line) < 0)
        return 0;
    for (size_t i = 0; i < first.count; i++)
        git_config_write(&text, &first.items[i], i > 0 ? &first.items[i - 1] : NULL);
    if (text.size > GIT_CONFIG_MAX)
        return 0;
    if (git_config_parse(&arena, text.bytes, text.size, &second, NULL) < 0 ||
        second.count != first.count)
        abort();
    for (size_t i = 0; i < first.count; i++) {
        const struct git_setting *a = &first.items[i], *b = &second.items[i];
        if (!text_equal(a->key, b->key) || a->end > size || a->header_end > a->start ||
            (a->value != b->value && !text_equal(a->value, b->value)))
            abort();
    }
    return 0;
}
