/* The audit log's reader. A fuzzer cannot sign, so each input is read as it is, and again with its
 * lines signed as the members of records. */
#include "fuzz.h"

#include <stdlib.h>
#include <string.h>

#include "chain.h"
#include "helpers/text.h"
#include "table.h"

enum { SIGNED_LINES_MAX = 3 };

static void require(bool condition)
{
    if (!condition)
        abort();
}

static bool verifies(const struct keys *keys, const struct head *head, const char *text,
                     size_t size)
{
    struct chain chain = chain_begin(keys->public, head);
    return !chain_add_file(&chain, text, size) && !chain_end(&chain);
}

static void show(struct arena *arena, const char *line)
{
    auto_buffer struct buffer row = {0};
    struct json_error error;
    table_add_row(&row, json_parse(arena, line, strlen(line), &error));
    for (size_t i = 0; i + 1 < row.size; i++)
        require((unsigned char)row.bytes[i] >= ' ' && row.bytes[i] != 0x7f);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    const char *text = (const char *)data;
    const uint8_t seed[crypto_sign_SEEDBYTES] = {1};
    struct keys keys;
    require(sodium_init() >= 0);
    crypto_sign_seed_keypair(keys.public, keys.secret, seed);

    struct head head = {.first = 1, .file = 1}, forged;
    require(head_read(text, size, keys.public, &forged) != LINE_GOOD);
    require(verifies(&keys, &head, text, size) == !memchr(text, '\n', size));

    auto_buffer struct buffer log = {0};
    struct strings lines = text_split(&arena, arena_copy(&arena, text, size), "\n");
    for (size_t i = 0; i < lines.count; i++) {
        show(&arena, lines.items[i]);
        if (i < SIGNED_LINES_MAX)
            record_write(&log, &keys, &head.last, lines.items[i]);
    }
    if (log.size > 0) {
        require(verifies(&keys, &head, log.bytes, log.size));
        log.bytes[text_hash(lines.items[0]) % log.size] ^= 1;
        require(!verifies(&keys, &head, log.bytes, log.size));
    }
    return 0;
}
