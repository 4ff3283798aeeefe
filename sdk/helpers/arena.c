#include "helpers/arena.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A chunk for each allocation lets the sanitizer see every overrun. */
#if defined(__SANITIZE_ADDRESS__) || defined(FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION)
enum { CHUNK_SIZE = 0 };
#else
enum { CHUNK_SIZE = 8 * 1024 };
#endif
enum { FIRST_CAPACITY = 4 };

struct arena_chunk {
    struct arena_chunk *older;
    size_t used, size;
    alignas(max_align_t) char bytes[];
};

static _Noreturn void out_of_memory(void)
{
    fputs("hutch: out of memory\n", stderr);
    _exit(125);
}

void *must_realloc(void *memory, size_t size)
{
    void *moved = realloc(memory, size ? size : 1);
    if (!moved)
        out_of_memory();
    return moved;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    if (size > SIZE_MAX / 2)
        out_of_memory();
    struct arena_chunk *chunk = arena->newest;
    if (!chunk || chunk->used + size > chunk->size) {
        /* Most arenas hold a path or two. Large first chunks make the heap grow and shrink. */
        size_t usual = chunk ? CHUNK_SIZE : CHUNK_SIZE / 16;
        size_t room = size > usual ? size : usual;
        chunk = must_realloc(NULL, sizeof *chunk + room);
        *chunk = (struct arena_chunk){.older = arena->newest, .size = room};
        arena->newest = chunk;
    }
    void *memory = chunk->bytes + chunk->used;
    chunk->used += (size + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    return memset(memory, 0, size);
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size)
{
    char *copy = arena_alloc(arena, size + 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_strdup(struct arena *arena, const char *text)
{
    return text ? arena_copy(arena, text, strlen(text)) : NULL;
}

char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
{
    char *text = NULL;
    int length = vasprintf(&text, format, arguments);
    if (length < 0)
        out_of_memory();
    char *copy = arena_copy(arena, text, (size_t)length);
    free(text);
    return copy;
}

char *arena_printf(struct arena *arena, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(struct arena *arena, void *items, size_t count, size_t item_size)
{
    /* The capacity is the count rounded up to a power of two, so it need not be stored. */
    if (items && (count < FIRST_CAPACITY || (count & (count - 1)) != 0)) {
        memset((char *)items + count * item_size, 0, 2 * item_size);
        return items;
    }
    size_t capacity = count < FIRST_CAPACITY ? FIRST_CAPACITY : 2 * count;
    void *grown = arena_alloc(arena, (capacity + 1) * item_size);
    return items ? memcpy(grown, items, count * item_size) : grown;
}

void arena_free(struct arena *arena)
{
    while (arena->newest) {
        struct arena_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
