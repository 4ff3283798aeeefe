/* Strings, and lists of them. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "helpers/arena.h"

/* A literal list that ends with NULL. */
#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

/* Starts as {0}. Once it has an item, `items` ends with NULL. */
struct strings {
    const char **items;
    size_t count;
};

/* Keeps the pointer, not a copy. */
void strings_add(struct arena *arena, struct strings *list, const char *text);
/* `items`, or an empty list in place of NULL. */
const char *const *strings_list(const struct strings *list);
/* The non-empty pieces between any of the separators. NULL has none. */
struct strings text_split(struct arena *arena, const char *text, const char *separators);
char *text_join(struct arena *arena, const char *const *list, const char *separator);
bool list_has(const char *const *list, const char *text);

/* False if either is NULL. */
bool text_equal(const char *a, const char *b);
/* What follows the prefix, or NULL. */
const char *text_after(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* A copy without white space at either end. */
char *text_trim(struct arena *arena, const char *text);
/* Decimal digits alone, of at most `max`. */
bool text_number(const char *text, uint64_t max, uint64_t *number);
/* The length of the valid UTF-8 character that starts the bytes, or 0. */
size_t utf8_length(const char *bytes, size_t size);
/* The name that `word` most likely misspells, or NULL. */
const char *text_nearest(const char *word, const char *const *names);
/* FNV-1a: for naming and indexing, not against an adversary. */
uint64_t text_hash(const char *text);
