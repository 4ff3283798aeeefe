#include <fcntl.h>
#include <glob.h>
#include <sys/file.h>

#include "engine.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"
#include "helpers/path.h"
#include "walk.h"

enum { LAYER_NAME_MAX = 128 };

/* Each record is STORE/image/DRIVER/layerdb/mounts/CONTAINER, and names layers in STORE/DRIVER. */
static void remove_layers(struct arena *arena, const char *store, const char *record)
{
    const char *driver = path_name(path_clean(arena, path_join(arena, record, "../../..")));
    for (const char *const *file = LIST("mount-id", "init-id"); *file; file++) {
        char *layer = NULL;
        if (file_read(arena, path_join(arena, record, *file), 0, LAYER_NAME_MAX, &layer, NULL) ==
                0 &&
            *layer)
            walk_remove(AT_FDCWD, arena_printf(arena, "%s/%s/%s", store, driver, layer));
    }
    walk_remove(AT_FDCWD, record);
}

/* Left alone, they would block their names, and those with a restart policy would run again. */
static void clear_containers(struct arena *arena, const char *store)
{
    glob_t records = {0};
    glob(arena_printf(arena, "%s/image/*/layerdb/mounts/*", store), 0, NULL, &records);
    for (size_t i = 0; i < records.gl_pathc; i++)
        remove_layers(arena, store, records.gl_pathv[i]);
    globfree(&records);
    for (const char *const *part = LIST("containers", "network", "containerd"); *part; part++)
        walk_remove(AT_FDCWD, path_join(arena, store, *part));
}

const char *store_take(struct arena *arena, unsigned *number)
{
    for (*number = 1;; ++*number) {
        const char *store = arena_printf(arena, INSIDE_STORES "/%u", *number);
        mkdir(store, 0710);
        auto_close int lock = open(store, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (lock >= 0 && flock(lock, LOCK_EX | LOCK_NB) == 0) {
            take_fd(&lock);
            clear_containers(arena, store);
            return store;
        }
        if (errno != EWOULDBLOCK)
            engine_fail(store, errno);
    }
}
