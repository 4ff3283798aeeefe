#include "login_file.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"

enum { FILE_MAX = 16 * 1024 * 1024, ABANDONED_SECONDS = 60 };

const char *login_file_read(struct arena *arena, const struct login_file *file)
{
    char *text = NULL;
    return file_read(arena, file->path, 0, FILE_MAX, &text, NULL) == 0 ? text : NULL;
}

/* These two fail only if someone else has the lock: where none can be made, nobody has one. */
static bool lock_file(struct login_file *file, const char *path, int flags)
{
    int fd = open(path, flags | O_CLOEXEC, 0600);
    if (fd < 0)
        return true;
    file->fds[file->fd_count++] = fd;
    return flock(fd, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static bool lock_folder(const char *path)
{
    struct stat status;
    if (lstat(path, &status) == 0 && time(NULL) - status.st_mtime > ABANDONED_SECONDS)
        rmdir(path);
    return mkdir(path, 0700) == 0 || errno != EEXIST;
}

bool login_file_lock(struct login_file *file)
{
    auto_arena struct arena scratch = {0};
    bool locked = lock_file(file, path_parent(&scratch, file->path), O_RDONLY | O_DIRECTORY);
    for (size_t i = 0; locked && i < file->lock_files.count && i < LOGIN_LOCKS_MAX; i++)
        locked = lock_file(file, file->lock_files.items[i], O_RDWR | O_CREAT | O_NOFOLLOW);
    while (locked && file->folders_made < file->lock_folders.count) {
        locked = lock_folder(file->lock_folders.items[file->folders_made]);
        file->folders_made += locked;
    }
    if (!locked)
        login_file_unlock(file);
    return locked;
}

void login_file_unlock(struct login_file *file)
{
    while (file->folders_made > 0)
        rmdir(file->lock_folders.items[--file->folders_made]);
    while (file->fd_count > 0)
        close_fd(&file->fds[--file->fd_count]);
}

int login_file_save(const struct login_file *file, const struct json *description,
                    const struct json *values)
{
    auto_arena struct arena scratch = {0};
    struct json *document = dotted_parse(&scratch, login_file_read(&scratch, file));
    if (!document)
        return path_exists(file->path) ? -EBADMSG : -ENOENT;
    values_store(&scratch, description, values, document);
    auto_buffer struct buffer text = {0};
    json_write(&text, document, 2);
    buffer_add_text(&text, "\n");
    return file_replace(file->path, text.bytes, text.size, 0600);
}
