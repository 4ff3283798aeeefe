/* Memory that is released all at once. When none is left, the process exits with 125. */
#pragma once

#include <stdarg.h>
#include <stddef.h>

#define auto_arena __attribute__((cleanup(arena_free)))

/* Starts as {0}. */
struct arena {
    struct arena_chunk *newest;
};

/* Zeroed, and aligned for any type. */
__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size);
/* A copy with a NUL after it. */
__attribute__((returns_nonnull)) char *arena_copy(struct arena *arena, const void *bytes,
                                                  size_t size);
/* NULL stays NULL. */
char *arena_strdup(struct arena *arena, const char *text);
__attribute__((format(printf, 2, 3), returns_nonnull)) char *arena_printf(struct arena *arena,
                                                                          const char *format, ...);
__attribute__((format(printf, 2, 0), returns_nonnull)) char *
arena_vprintf(struct arena *arena, const char *format, va_list arguments);
void arena_free(struct arena *arena);

/* Makes room after `count` items for one more and a zeroed one behind it. The array may move. */
__attribute__((returns_nonnull)) void *arena_grow(struct arena *arena, void *items, size_t count,
                                                  size_t item_size);

/* Appends a zeroed item to an array that began as NULL and 0, and gives its address. */
#define ARENA_PUSH(arena, items, count)                                                            \
    ((items) = arena_grow(arena, (void *)(items), count, sizeof(__typeof__(*(items)))),            \
     &(items)[(count)++])

/* realloc that never fails. */
__attribute__((returns_nonnull)) void *must_realloc(void *memory, size_t size);
