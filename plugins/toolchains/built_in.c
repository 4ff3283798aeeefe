#include "built_in.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "matches.h"

#define URL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789.:/_-"

enum { DISTANCE_MAX = 256 };

static bool in_url(char byte)
{
    return byte && strchr(URL_CHARACTERS, byte);
}

static const char *url_at_mark(hutch *h, const char *bytes, size_t size, const char *mark)
{
    const char *end = bytes + size, *at = memmem(bytes, size, mark, strlen(mark));
    while (at && at > bytes && in_url(at[-1]))
        at--;
    if (at)
        at = memmem(at, MIN((size_t)(end - at), DISTANCE_MAX), "https://", strlen("https://"));
    size_t length = 0;
    while (at && at + length < end && in_url(at[length]))
        length++;
    return at ? arena_copy(hutch_arena(h), at, length) : NULL;
}

static void read_urls(hutch *h, const char *path, const char *const *marks, struct strings *urls)
{
    auto_close int fd = hutch_steered(h, path) ? -1 : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
        return;
    size_t size = (size_t)status.st_size;
    void *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (bytes == MAP_FAILED)
        return;
    for (; *marks; marks++) {
        const char *url = url_at_mark(h, bytes, size, *marks);
        if (url && !list_has(urls->items, url))
            strings_add(hutch_arena(h), urls, url);
    }
    munmap(bytes, size);
}

struct strings built_in_urls(struct memory *memory, const char *program, const struct json *places)
{
    hutch *h = memory->h;
    struct arena *arena = hutch_arena(h);
    uint64_t question = 0;
    JSON_EACH (place, places)
        for (const char *const *mark = json_strings(arena, place); *mark; mark++)
            question += text_hash(place->key) * text_hash(*mark);
    const char *key = hutch_format(h, "built-in %jx %s", (uintmax_t)question, program);
    const char *stamp = stamp_of_path(h, program), *known = memory_get(memory, key, stamp);
    if (known)
        return text_split(arena, known, " ");

    struct strings urls = {0};
    JSON_EACH (place, places) {
        struct strings files = matches_below(h, path_parent(arena, program), place->key);
        if (files.count > 0 && urls.count == 0)
            read_urls(h, files.items[0], json_strings(arena, place), &urls);
    }
    /* What a run's own maps kept from being read may be read by the next. */
    if (!hutch_steered(h, program))
        memory_put(memory, key, stamp, text_join(arena, strings_list(&urls), " "));
    return urls;
}
