#include "record.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/file.h>

/* A run that was stopped during its turn must not keep the others waiting for ever. */
enum { LOCK_TRIES = 15000, LOCK_PAUSE_US = 2000 };

static const char *folder_path(const struct scope *scope)
{
    return path_join(hutch_arena(scope->h), scope->state, "records");
}

void records_lock(const struct scope *scope, struct records *records)
{
    if (records->folder < 0)
        records->folder = open(folder_path(scope), O_DIRECTORY | O_CLOEXEC);
    if (records->folder < 0 && folder_make(folder_path(scope)) == 0)
        records->folder = open(folder_path(scope), O_DIRECTORY | O_CLOEXEC);
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        if (flock(records->folder, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            return;
        usleep(LOCK_PAUSE_US);
    }
}

void records_unlock(const struct records *records)
{
    flock(records->folder, LOCK_UN);
}

static bool is_shared(int fd)
{
    struct flock lock = {.l_type = F_WRLCK};
    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static void take_place(struct arena *arena, struct record *record, const struct item *item)
{
    struct place *place = arena_alloc(arena, sizeof *place);
    *place = (struct place){item->path, (enum kind)item->numbers[0], (unsigned)item->numbers[1],
                            .identity = item->numbers[2]};
    *ARENA_PUSH(arena, record->places, record->place_count) = place;
    map_put(arena, &record->place_by_path, place->path, place);
}

static void take_entry(struct arena *arena, struct record *record, const struct item *item)
{
    const uint64_t *n = item->numbers;
    struct entry *entry = arena_alloc(arena, sizeof *entry);
    *entry = (struct entry){
        item->path, {(mode_t)n[0], n[1], n[2], item->bytes ? item->size : n[3], item->bytes}};
    *ARENA_PUSH(arena, record->entries, record->entry_count) = entry;
    map_put(arena, &record->entry_by_path, entry->path, entry);
}

/* Its bytes are the top, the common folder and the refs, with a NUL between them. */
static void take_repository(struct arena *arena, struct record *record, const struct item *item)
{
    const char *end = item->bytes + item->size, *common = item->bytes + strlen(item->bytes) + 1;
    if (common > end)
        return;
    const char *refs = common + strlen(common) + 1;
    *ARENA_PUSH(arena, record->repositories, record->repository_count) =
        (struct recorded_repository){{item->bytes, item->path, common}, refs < end ? refs : NULL};
}

static void take(struct arena *arena, struct record *record, const struct item *item)
{
    if (item->tag == 'L') {
        record->since = record->since ? record->since : item->numbers[0];
        record->nested = record->nested || item->numbers[1];
    } else if (item->tag == 'P') {
        take_place(arena, record, item);
    } else if (item->tag == 'F') {
        take_entry(arena, record, item);
    } else if (item->tag == 'G' && item->bytes) {
        take_repository(arena, record, item);
    } else if (item->tag == 'T' || item->tag == 'S') {
        strings_add(arena, item->tag == 'T' ? &record->tops : &record->sites, item->path);
    }
    if (strchr("GTS", item->tag))
        map_add(arena, &record->noted, item->path);
}

void record_add(const struct scope *scope, struct record *record, struct item item)
{
    items_add(&record->unsaved, item);
    take(hutch_arena(scope->h), record, &item);
}

static bool read_more(struct arena *arena, struct record *record)
{
    char *text = NULL;
    size_t size = 0;
    off_t end = lseek(record->fd, 0, SEEK_END);
    if (end <= (off_t)record->size || lseek(record->fd, (off_t)record->size, SEEK_SET) < 0 ||
        file_read_fd(arena, record->fd, ITEMS_SIZE_MAX, &text, &size) < 0)
        return false;
    struct items items = {text, text + size};
    if (record->size == 0)
        items_open(&items, text, size);
    for (struct item item; items_next(&items, &item);)
        take(arena, record, &item);
    record->size += size;
    return true;
}

/* Opens a record and reads its root alone, which stays NULL if the file is damaged. */
static struct record open_file(struct arena *arena, const char *file)
{
    struct record record = {.file = file, .fd = open(file, O_RDWR | O_APPEND | O_CLOEXEC)};
    char text[PATH_MAX + 128] = "";
    ssize_t size = record.fd < 0 ? -1 : read(record.fd, text, sizeof text - 1);
    struct items items;
    struct item item;
    if (size > 0 && items_open(&items, text, (size_t)size) && items_next(&items, &item))
        record.root = arena_strdup(arena, item.path);
    return record;
}

static bool overlaps(const char *root, const struct strings *folders)
{
    for (size_t i = 0; root && i < folders->count; i++)
        if (path_within(root, folders->items[i]) || path_within(folders->items[i], root))
            return true;
    return false;
}

static bool has_file(const struct records *records, const char *file)
{
    for (size_t i = 0; i < records->count; i++)
        if (text_equal(records->items[i].file, file))
            return true;
    return false;
}

/* Tells whether it joined the record, whose root may then overlap further ones. */
static bool consider(struct scope *scope, const char *file, struct records *records,
                     struct records *killed)
{
    struct arena *arena = hutch_arena(scope->h);
    if (has_file(records, file) || has_file(killed, file))
        return false;
    struct record record = open_file(arena, file);
    bool near = overlaps(record.root, &scope->roots) || overlaps(record.root, &scope->joined);
    bool around = record.root && path_within(scope->project, record.root);
    bool shared = (near || around) && is_shared(record.fd);
    if (shared && near) {
        fcntl(record.fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
        read_more(arena, &record);
        record.joined = true;
        strings_add(arena, &scope->joined, record.root);
        *ARENA_PUSH(arena, records->items, records->count) = record;
        return true;
    }
    if (!shared && (near || around) && read_more(arena, &record))
        *ARENA_PUSH(arena, killed->items, killed->count) = record;
    close_fd(&record.fd);
    return false;
}

static int create(const struct scope *scope, const struct record *record)
{
    int flags = O_RDWR | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC;
    int fd = open(record->file, flags, 0600);
    if (fd >= 0 || errno != EEXIST)
        return fd;
    auto_close int old = open(record->file, O_RDWR | O_CLOEXEC);
    if (is_shared(old) || unlink(record->file) < 0) {
        errno = EEXIST;
        return -1;
    }
    hutch_say(scope->h, HUTCH_WARNING,
              "guard: an earlier run in %s did not end, and its record is damaged; check the files "
              "that git or an agent would run",
              record->root);
    return open(record->file, flags, 0600);
}

static void give_up(const struct scope *scope, struct record *record, int error)
{
    hutch_say(scope->h, HUTCH_NOTE,
              "guard: cannot write the record of %s: %s; if hutch is killed, nothing is checked",
              record->root, strerror(error));
    if (record->fd >= 0 &&
        (record->joined ? ftruncate(record->fd, (off_t)record->size) : unlink(record->file)) < 0)
        hutch_say(scope->h, HUTCH_DETAIL, "guard: mend %s: %s", record->file, strerror(errno));
    if (!record->joined)
        close_fd(&record->fd);
}

static void save(const struct scope *scope, struct record *record)
{
    struct buffer *out = &record->unsaved;
    int result = record->fd < 0 ? 0 : file_write_all(record->fd, out->bytes, out->size);
    if (result < 0)
        give_up(scope, record, -result);
    else
        record->size += out->size;
    buffer_free(out);
}

void records_save(const struct scope *scope, struct records *records)
{
    for (size_t i = 0; i < records->count; i++)
        save(scope, &records->items[i]);
}

/* Files are stamped by a clock that lags by up to a tick. Since Linux 6.13, one whose time was just
 * asked for gets an exact stamp, and no later stamp is earlier. That parts the user's last write
 * from the sandbox's first. */
static uint64_t write_first_item(const struct scope *scope, struct record *record)
{
    uint64_t coarse = clock_now(CLOCK_REALTIME_COARSE);
    struct stat status = {0};
    fstat(record->fd, &status);
    items_begin(&record->unsaved);
    items_add(&record->unsaved, (struct item){'R', record->root});
    save(scope, record);
    fstat(record->fd, &status);
    uint64_t stamp = time_of(status.st_ctim);
    return stamp > coarse && stamp <= clock_now(CLOCK_REALTIME) ? stamp : coarse;
}

static void begin(const struct scope *scope, struct records *records, const char *root)
{
    struct record *record = ARENA_PUSH(hutch_arena(scope->h), records->items, records->count);
    *record = (struct record){root, .file = state_file(scope, "records", root), .fd = -1};
    record->fd = create(scope, record);
    if (record->fd < 0)
        give_up(scope, record, errno);
    else
        fcntl(record->fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
    record->since = write_first_item(scope, record);
}

void records_join(struct scope *scope, struct records *records, struct records *killed)
{
    struct arena *arena = hutch_arena(scope->h);
    const char *folder = folder_path(scope);
    struct strings names = {0};
    folder_list(arena, folder, &names);
    for (bool again = true; again;) {
        again = false;
        for (size_t i = 0; i < names.count; i++)
            again |= consider(scope, path_join(arena, folder, names.items[i]), records, killed);
    }
}

void records_begin(struct scope *scope, struct records *records)
{
    for (size_t i = 0; i < scope->roots.count; i++)
        if (!record_for(records, scope->roots.items[i]))
            begin(scope, records, scope->roots.items[i]);
    for (struct record *at = records->items; at && at < records->items + records->count; at++) {
        record_add(scope, at, (struct item){'L', "", {at->since, scope->nested}});
        scope->since = scope->since && scope->since < at->since ? scope->since : at->since;
    }
}

bool records_refresh(const struct scope *scope, struct records *records)
{
    bool news = false;
    for (struct record *at = records->items; at && at < records->items + records->count; at++) {
        if (at->fd < 0) {
            at->last = !at->joined;
            continue;
        }
        news |= read_more(hutch_arena(scope->h), at);
        at->last = !is_shared(at->fd);
        if (!at->last) {
            at->joined = true;
            close_fd(&at->fd);
        }
    }
    return news;
}

void records_close(struct records *records)
{
    for (struct record *at = records->items; at && at < records->items + records->count; at++) {
        if (at->fd >= 0 && at->last)
            unlink(at->file);
        close_fd(&at->fd);
    }
}

struct record *record_for(const struct records *records, const char *path)
{
    struct record *best = NULL;
    for (struct record *at = records->items; at && at < records->items + records->count; at++)
        if (path_within(path, at->root) && (!best || path_within(at->root, best->root)))
            best = at;
    return best;
}

bool is_new_to_others(const struct scope *scope, const char *path)
{
    auto_arena struct arena scratch = {0};
    for (const char *root = path; !text_equal(root, "/");) {
        root = path_parent(&scratch, root);
        struct record record = open_file(&scratch, state_file(scope, "records", root));
        bool shared = record.root && is_shared(record.fd) && read_more(&scratch, &record);
        close_fd(&record.fd);
        for (size_t i = 0; i < record.entry_count; i++)
            if (path_within(record.entries[i]->path, path))
                return false;
        if (shared)
            return is_fresh(version_at(scope, path).changed, record.since);
    }
    return false;
}
