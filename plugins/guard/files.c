#include "files.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>
#include <sys/random.h>

#include "helpers/links.h"
#include "helpers/open.h"

enum { NANOSECONDS = 1000000000 };

uint64_t time_of(struct timespec time)
{
    return (uint64_t)time.tv_sec * NANOSECONDS + (uint64_t)time.tv_nsec;
}

uint64_t clock_now(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return time_of(now);
}

static uint64_t time_of_statx(struct statx_timestamp time)
{
    return time_of((struct timespec){time.tv_sec, time.tv_nsec});
}

bool is_fresh(uint64_t changed, uint64_t since)
{
    /* Some file systems keep whole seconds. */
    return changed >= (changed % NANOSECONDS ? since : since - since % NANOSECONDS);
}

uint64_t birth_of(const char *path)
{
    struct statx status;
    bool known = statx(AT_FDCWD, path, AT_SYMLINK_NOFOLLOW, STATX_BTIME, &status) == 0 &&
                 (status.stx_mask & STATX_BTIME);
    return known ? time_of_statx(status.stx_btime) : 0;
}

/* The sandbox is the folder's owner too. */
static void unlock(const struct scope *scope, int folder, const char *path, mode_t needed)
{
    struct stat status;
    char name[32];
    snprintf(name, sizeof name, "/proc/self/fd/%d", folder);
    if (scope->since && fstat(folder, &status) == 0 && (status.st_mode & needed) != needed &&
        is_fresh(time_of(status.st_ctim), scope->since) && is_exposed(scope, path))
        chmod(name, (status.st_mode & 07777) | needed);
}

int files_open_parent(const struct scope *scope, const char *path, bool make)
{
    auto_arena struct arena scratch = {0};
    char *reached = arena_strdup(&scratch, path);
    auto_close int folder = open("/", O_PATH | O_CLOEXEC);
    for (char *name = reached + 1, *slash; folder >= 0 && (slash = strchr(name, '/'));
         name = slash + 1) {
        *slash = '\0';
        int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
        int next = openat(folder, name, flags);
        if (next < 0 && errno == ENOENT && make && mkdirat(folder, name, 0777) == 0)
            next = openat(folder, name, flags);
        close_fd(&folder);
        folder = next;
        if (folder >= 0)
            unlock(scope, folder, reached, strchr(slash + 1, '/') ? S_IXUSR : S_IRWXU);
        *slash = '/';
    }
    return folder < 0 ? -errno : take_fd(&folder);
}

/* After EACCES: whether it is worth trying again. */
static bool unlock_way(const struct scope *scope, const char *path)
{
    if (errno != EACCES || !scope->since)
        return false;
    close_fd(&(int){files_open_parent(scope, path, false)});
    return true;
}

bool files_status(const struct scope *scope, const char *path, struct stat *status)
{
    return lstat(path, status) == 0 || (unlock_way(scope, path) && lstat(path, status) == 0);
}

DIR *files_open_folder(const struct scope *scope, const char *path)
{
    auto_arena struct arena scratch = {0};
    auto_close int fd = open_real(path, O_DIRECTORY);
    if (fd < 0 && errno == EACCES && unlock_way(scope, arena_printf(&scratch, "%s/.", path)))
        fd = open_real(path, O_DIRECTORY);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (folder)
        take_fd(&fd);
    return folder;
}

struct version version_at(const struct scope *scope, const char *path)
{
    auto_close int fd = open_real(path, O_PATH | O_NOFOLLOW);
    if (fd < 0 && unlock_way(scope, path))
        fd = open_real(path, O_PATH | O_NOFOLLOW);
    struct statx status;
    if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) < 0)
        return (struct version){
            .error = errno == ENOENT || errno == ENOTDIR || errno == ELOOP ? 0 : -errno};
    /* An inode's number alone is given out again at once. */
    bool born = status.stx_mask & STATX_BTIME;
    return (struct version){status.stx_mode,
                            born ? time_of_statx(status.stx_btime) ^ (status.stx_ino << 32) : 0,
                            time_of_statx(status.stx_ctime), status.stx_size};
}

static int read_regular(struct arena *arena, const char *path, struct version *version)
{
    auto_close int fd = open_real(path, O_RDONLY | O_NONBLOCK | O_NOCTTY);
    char *bytes = NULL;
    size_t size = 0;
    int result = fd < 0 ? -errno : file_read_fd(arena, fd, VERSION_SIZE_MAX, &bytes, &size);
    version->bytes = bytes;
    version->size = bytes ? size : version->size;
    return result;
}

void version_read(struct arena *arena, const char *path, struct version *version)
{
    if (S_ISLNK(version->mode)) {
        version->bytes = host_link_text(arena, path);
        version->error = version->bytes ? 0 : -errno;
        version->size = version->bytes ? strlen(version->bytes) : 0;
    } else if (S_ISREG(version->mode)) {
        version->error =
            version->size > VERSION_SIZE_MAX ? -EFBIG : read_regular(arena, path, version);
    } else if (version->mode) {
        version->error = -EINVAL;
    }
}

bool version_equal(const struct version *a, const struct version *b)
{
    if ((a->mode ^ b->mode) & (S_IFMT | S_IXUSR) || a->size != b->size)
        return false;
    if (a->bytes && b->bytes)
        return memcmp(a->bytes, b->bytes, a->size) == 0;
    return a->changed == b->changed && a->identity == b->identity;
}

char *draft_name(struct arena *arena)
{
    uint64_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0)
        number = (uint64_t)getpid();
    return arena_printf(arena, ".hutch-%016" PRIx64, number);
}

int version_write(const struct version *version, int folder, const char *name)
{
    if (S_ISLNK(version->mode))
        return symlinkat(version->bytes, folder, name) < 0 ? -errno : 0;
    auto_close int fd = openat(folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (fd < 0)
        return -errno;
    int result = file_write_all(fd, version->bytes, version->size);
    if (result == 0 && (fchmod(fd, version->mode & 0777) < 0 || fsync(fd) < 0))
        result = -errno;
    if (result < 0)
        unlinkat(folder, name, 0);
    return result;
}

void listing_read(struct listing *listing, const char *folder)
{
    auto_close int fd = open(folder, O_DIRECTORY | O_CLOEXEC);
    ssize_t size = fd < 0 ? -1 : getdents64(fd, listing->bytes, sizeof listing->bytes / 2);
    /* The other half shows whether that was all. */
    listing->whole =
        size >= 0 && getdents64(fd, listing->bytes + size, sizeof listing->bytes / 2) == 0;
    listing->size = listing->whole ? (size_t)size : 0;
}

bool listing_may_have(const struct listing *listing, const char *name)
{
    for (size_t at = 0; at < listing->size;) {
        const struct dirent64 *item = (const struct dirent64 *)(listing->bytes + at);
        /* Some file systems ignore case. */
        if (strcasecmp(item->d_name, name) == 0)
            return true;
        at += item->d_reclen;
    }
    return !listing->whole;
}
