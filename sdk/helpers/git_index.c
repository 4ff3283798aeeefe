#include "helpers/git_index.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "helpers/cursor.h"
#include "helpers/git_config.h"
#include "helpers/sdk.h"

enum { STAT_SIZE = 40, MODE_AT = 24, HASH_MAX = 32, EXTENDED = 0x4000, NAME_MASK = 0xfff };
enum { GITLINK = 0160000 };

struct scan {
    FILE *file;
    size_t hash_size;
    uint32_t version, mode;
    char name[NAME_MASK + 16]; /* with room for the padding */
    size_t length;
};

static uint32_t number_at(const uint8_t *bytes, size_t width)
{
    uint32_t number = 0;
    cursor_number(&(struct cursor){bytes, width}, width, &number);
    return number;
}

static bool take(const struct scan *scan, void *bytes, size_t size)
{
    return fread_unlocked(bytes, 1, size, scan->file) == size;
}

/* Version 4 says how much of the previous name to drop, in the varint of pack offsets. */
static bool take_kept_length(const struct scan *scan, size_t *kept)
{
    size_t dropped = 0;
    for (uint8_t byte; dropped <= scan->length && take(scan, &byte, 1); dropped++) {
        dropped = dropped << 7 | (byte & 0x7f);
        if (byte < 0x80) {
            *kept = scan->length - dropped;
            return dropped <= scan->length;
        }
    }
    return false;
}

static int take_entry(struct scan *scan)
{
    uint8_t fixed[STAT_SIZE + HASH_MAX + 2], more_flags[2];
    size_t size = STAT_SIZE + scan->hash_size + 2, kept = 0;
    if (!take(scan, fixed, size))
        return -EBADMSG;
    uint32_t flags = number_at(fixed + size - 2, 2), length = flags & NAME_MASK;
    if (length == NAME_MASK)
        return -EFBIG;
    if ((flags & EXTENDED) && !take(scan, more_flags, sizeof more_flags))
        return -EBADMSG;
    size += flags & EXTENDED ? sizeof more_flags : 0;
    if (scan->version == 4 && (!take_kept_length(scan, &kept) || kept > length))
        return -EBADMSG;
    size_t nuls = scan->version == 4 ? 1 : 8 - (size + length) % 8;
    if (!take(scan, scan->name + kept, length - kept + nuls) ||
        strnlen(scan->name, length + 1) != length)
        return -EBADMSG;
    scan->length = length;
    scan->mode = number_at(fixed + MODE_AT, 4);
    return 0;
}

int git_index_scan(FILE *file, size_t hash_size, git_index_visitor visit, void *data)
{
    struct scan scan = {.file = file, .hash_size = hash_size};
    uint8_t header[12];
    if (hash_size > HASH_MAX || !take(&scan, header, sizeof header))
        return -EBADMSG;
    scan.version = number_at(header + 4, 4);
    if (memcmp(header, "DIRC", 4) != 0 || scan.version < 2 || scan.version > 4)
        return -EBADMSG;
    uint32_t count = number_at(header + 8, 4);
    int result = count > GIT_INDEX_ENTRIES_MAX ? -EFBIG : 0;
    while (result == 0 && count-- > 0 && (result = take_entry(&scan)) == 0)
        if (!visit(scan.name, (scan.mode & S_IFMT) == GITLINK, data))
            break;
    return result;
}

static int scan_path(const char *path, size_t hash_size, git_index_visitor visit, void *data)
{
    auto_close int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    struct stat status;
    if (fd < 0 || fstat(fd, &status) < 0)
        return errno == ENOENT ? 0 : -errno;
    FILE *file = S_ISREG(status.st_mode) ? fdopen(fd, "r") : NULL;
    if (!file)
        return -EINVAL;
    take_fd(&fd);
    int result = git_index_scan(file, hash_size, visit, data);
    fclose(file);
    return result;
}

int git_index_visit(const struct git_repository *repository, git_index_visitor visit, void *data)
{
    auto_arena struct arena arena = {0};
    struct git_config config = {0};
    git_config_read(&arena, path_join(&arena, repository->common, "config"), &config);
    const char *format = git_config_get(&config, "extensions.objectformat");
    size_t hash_size = text_equal(format, "sha256") ? 32 : 20;

    int result = scan_path(path_join(&arena, repository->folder, "index"), hash_size, visit, data);
    struct strings names = {0};
    folder_list(&arena, repository->folder, &names);
    for (size_t i = 0; result == 0 && i < names.count; i++)
        if (text_after(names.items[i], "sharedindex."))
            result = scan_path(path_join(&arena, repository->folder, names.items[i]), hash_size,
                               visit, data);
    return result;
}
