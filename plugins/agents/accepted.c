#include "accepted.h"

#include <inttypes.h>
#include <sys/file.h>

#include "disk.h"

static const char *record_in(hutch *h, const char *folder)
{
    return path_join(hutch_arena(h), folder, "known.json");
}

static const char *const *read_known(hutch *h, const char *folder)
{
    const char *text = hutch_read(h, record_in(h, folder));
    if (!text && errno == ENOENT)
        return NULL;
    const struct json *root =
        text ? json_parse(hutch_arena(h), text, strlen(text), &(struct json_error){0}) : NULL;
    return json_strings(hutch_arena(h), json_get(root, "known"));
}

static bool is_known(const struct accepted *accepted, const struct need *need)
{
    return !accepted->known || !need->origin ||
           list_has(accepted->known, needs_spell(hutch_arena(accepted->setup->h), need));
}

void accepted_filter(struct accepted *accepted, const struct setup *setup, struct needs *needs)
{
    hutch *h = setup->h;
    uint64_t hash = text_hash(setup->file_count ? setup->files[0].host : "");
    *accepted = (struct accepted){.setup = setup, .lock = -1};
    accepted->folder = hutch_format(h, "%s/exposed/%s-%016" PRIx64, setup->store->state,
                                    setup->preset->name, hash);
    accepted->known = read_known(h, accepted->folder);
    struct strings withheld = {0};
    size_t kept = 0;
    for (size_t i = 0; i < needs->count; i++)
        if (is_known(accepted, &needs->items[i]))
            needs->items[kept++] = needs->items[i];
        else
            strings_add(hutch_arena(h), &withheld, needs_spell(hutch_arena(h), &needs->items[i]));
    needs->count = kept;
    if (withheld.count)
        hutch_say(
            h, HUTCH_WARNING,
            "not opened, as a sandbox could write the settings of %s when they came to ask for "
            "it: %s; if that is your doing, run `hutch plugins run agents accept`",
            setup->preset->name, text_join(hutch_arena(h), withheld.items, ", "));
}

/* Under the store's lock. A run that can still write the settings keeps the record. */
static int remove_record(hutch *h, const char *folder)
{
    auto_close int lock = disk_lock(folder, LOCK_EX | LOCK_NB);
    return lock < 0 ? take_fd(&lock) : disk_remove(record_in(h, folder));
}

static int write_record(const struct accepted *accepted, const struct needs *needs)
{
    hutch *h = accepted->setup->h;
    struct strings known = {0};
    for (size_t i = 0; i < needs->count; i++)
        strings_add(hutch_arena(h), &known, needs_spell(hutch_arena(h), &needs->items[i]));
    auto_buffer struct buffer text = {0};
    buffer_add_text(&text, "{\"version\":1,\"known\":");
    buffer_add_json_list(&text, strings_list(&known));
    buffer_add_text(&text, "}\n");
    return disk_write_text(record_in(h, accepted->folder), text.bytes, DISK_DURABLE);
}

int32_t accepted_prepare(struct accepted *accepted, const struct needs *needs)
{
    hutch *h = accepted->setup->h;
    __attribute__((unused)) auto_close int lock = store_lock(accepted->setup->store);
    int result = accepted->lock = disk_lock(accepted->folder, LOCK_SH);
    if (result >= 0 && !read_known(h, accepted->folder))
        result = write_record(accepted, needs);
    return result < 0 ? hutch_fail(h, "write in %s: %s", accepted->folder, strerror(-result)) : 0;
}

void accepted_finish(struct accepted *accepted, const struct needs *needs)
{
    hutch *h = accepted->setup->h;
    __attribute__((unused)) auto_close int lock = store_lock(accepted->setup->store);
    close_fd(&accepted->lock);
    accepted->known = read_known(h, accepted->folder);
    for (size_t i = 0; i < needs->count; i++)
        if (!is_known(accepted, &needs->items[i]))
            return;
    remove_record(h, accepted->folder);
}

int32_t accepted_command(hutch *h)
{
    const char *state = hutch_fact(h, "state"), *all = path_join(hutch_arena(h), state, "exposed");
    __attribute__((unused)) auto_close int lock = disk_lock(state, LOCK_EX);
    struct strings names = {0};
    folder_list(hutch_arena(h), all, &names);
    for (size_t i = 0; i < names.count; i++) {
        int result = remove_record(h, path_join(hutch_arena(h), all, names.items[i]));
        if (result == 0 || result == -ENOENT)
            continue;
        hutch_fail(h, "accept: %s",
                   result == -EWOULDBLOCK
                       ? "a sandbox can still write an agent's settings; end it first"
                       : strerror(-result));
        return 1;
    }
    return 0;
}
