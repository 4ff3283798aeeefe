/* The two kinds of signed line: a record, and the head that says where the log ends.
 * docs/audit.md gives the formats. */
#pragma once

#include <sodium.h>
#include <stdbool.h>
#include <stdint.h>

#include "helpers/buffer.h"

enum { HASH_SIZE = crypto_hash_sha256_BYTES, HEAD_SIZE = 512 };

struct keys {
    uint8_t public[crypto_sign_PUBLICKEYBYTES], secret[crypto_sign_SECRETKEYBYTES];
};

/* A place in the chain: just after the record with this number and hash. */
struct link {
    uint64_t seq;
    uint8_t hash[HASH_SIZE];
};

struct head {
    struct link last;
    uint64_t first; /* the oldest file that is kept; a file is named for its first record */
    uint64_t file;  /* the newest */
    uint64_t size;  /* its length after `last` */
};

enum signed_line { LINE_GOOD, LINE_MALFORMED, LINE_NEWER, LINE_FORGED };

struct record {
    struct link link;
    uint8_t previous[HASH_SIZE];
};

/* Adds the line that follows `last`, and moves `last` on. `members` is the inside of an object. */
void record_write(struct buffer *out, const struct keys *keys, struct link *last,
                  const char *members);
/* Reads a line without its newline. */
enum signed_line record_read(const char *line, size_t size, const uint8_t *public_key,
                             struct record *record);
bool record_follows(const struct record *record, const struct link *last);

/* Adds HEAD_SIZE bytes. */
void head_write(struct buffer *out, const struct keys *keys, const struct head *head);
enum signed_line head_read(const char *text, size_t size, const uint8_t *public_key,
                           struct head *head);

void hex_write(struct buffer *out, const uint8_t *bytes, size_t size);
/* Reads exactly twice `size` lower-case digits. */
bool hex_read(const char *digits, uint8_t *bytes, size_t size);
