#include "locks.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/file.h>

#include "common/tree.h"
#include "observe.h"
#include "refs.h"

enum { LOCKING_SECONDS = 60 };

/* index.lock is ours while it is another name of this file. */
#define OWN_NAME "hutch-index.lock"

static void drop_index_lock(const struct checkout *checkout)
{
    const char *own = checkout_host_file(checkout, OWN_NAME);
    const char *lock = checkout_host_file(checkout, "index.lock");
    struct stat ours, found;
    if (lstat(own, &ours) < 0)
        return;
    if (lstat(lock, &found) == 0 && found.st_ino == ours.st_ino)
        unlink(lock);
    unlink(own);
}

int locks_take_index(struct checkout *checkout)
{
    const char *own = checkout_host_file(checkout, OWN_NAME);
    drop_index_lock(checkout);
    auto_close int fd = open(own, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return -errno;
    /* An editor's `git status` has the lock for a moment. */
    for (int tries = 0; tries < 50; tries++) {
        checkout->locked = link(own, checkout_host_file(checkout, "index.lock")) == 0;
        if (checkout->locked || errno != EEXIST)
            break;
        usleep(20000);
        errno = EEXIST;
    }
    int result = checkout->locked ? 0 : -errno;
    if (result < 0)
        unlink(own);
    return result;
}

/* Git distrusts the entries of files that are as new as the index, so that keeps its time. */
static int fill_index(const struct checkout *checkout, const char *file)
{
    const char *index = checkout_host_file(checkout, "index");
    struct stat status, old;
    auto_close int from = open(file, O_RDONLY | O_CLOEXEC);
    auto_close int to =
        open(checkout_host_file(checkout, OWN_NAME), O_WRONLY | O_NOFOLLOW | O_CLOEXEC);
    if (from < 0 || to < 0 || fstat(from, &status) < 0 ||
        tree_copy_bytes(from, to, status.st_size) < 0)
        return -errno;
    if (stat(index, &old) == 0) {
        fchmod(to, old.st_mode & ACCESSPERMS);
        futimens(to, (struct timespec[]){old.st_atim, old.st_mtim});
    }
    return fsync(to) < 0 || rename(checkout_host_file(checkout, "index.lock"), index) < 0 ? -errno
                                                                                          : 0;
}

int locks_release_index(struct checkout *checkout, const char *file)
{
    int result = checkout->locked && file ? fill_index(checkout, file) : 0;
    if (checkout->locked)
        drop_index_lock(checkout);
    checkout->locked = false;
    return result;
}

static const char *list_path(const struct store *store)
{
    return path_join(store->arena, store->path, "locks");
}

int locks_announce(const struct store *store, const char *const *paths)
{
    auto_buffer struct buffer text = {0};
    for (; *paths; paths++)
        if (!path_exists(*paths))
            buffer_add(&text, *paths, strlen(*paths) + 1);
    int result = file_replace(list_path(store), text.bytes, text.size, 0600);
    if (result < 0)
        return result;
    auto_close int fd = open(list_path(store), O_RDONLY | O_CLOEXEC);
    return fd < 0 || flock(fd, LOCK_EX) < 0 ? -errno : take_fd(&fd);
}

void locks_withdraw(const struct store *store)
{
    unlink(list_path(store));
}

void locks_clear_announced(const struct store *store)
{
    struct stat list, lock;
    char *text = NULL;
    size_t size = 0;
    auto_close int fd = open(list_path(store), O_RDONLY | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX) < 0 || fstat(fd, &list) < 0 ||
        file_read_fd(store->arena, fd, REF_LIST_MAX, &text, &size) < 0)
        return;
    for (const char *path = text; path < text + size; path += strlen(path) + 1)
        if (lstat(path, &lock) == 0 && lock.st_mtime <= list.st_mtime + LOCKING_SECONDS)
            unlink(path);
    locks_withdraw(store);
}

void locks_clear(const struct store *store)
{
    locks_clear_announced(store);
    for (size_t i = 0; i < store->repository_count; i++)
        for (size_t j = 0; j < store->repositories[i]->checkout_count; j++)
            drop_index_lock(store->repositories[i]->checkouts[j]);
}
