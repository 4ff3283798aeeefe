#include "config.h"

#include "common/git_merge.h"
#include "layer.h"
#include "origin.h"

static const char *text_at(const struct entry *entry, int root)
{
    size_t size = 0;
    const char *text = layer_read(entry->store->arena, root, entry->path, GIT_CONFIG_MAX, &size);
    return text && strlen(text) == size ? text : NULL;
}

/* Such a key runs nothing, but may leave the repository unusable. */
static bool changes_format(const struct merge *merge)
{
    for (const char *const *key = strings_list(&merge->kept); *key; key++)
        if (list_has(LIST("core.bare", "core.repositoryformatversion"), *key) ||
            text_after(*key, "extensions."))
            return true;
    return false;
}

/* The host gets the merge's own text, so nothing comes along that git would read otherwise. */
void config_release(struct entry *entry)
{
    const struct store *store = entry->store;
    if (!entry->held || !entry->repository || entry->git_folder || !S_ISREG(entry->old) ||
        entry->new != entry->old ||
        !text_equal(entry_within(entry, entry->repository->path), "config"))
        return;
    const char *host = text_at(entry, store->host), *file = tools_scratch(store->tools);
    struct merge merge = {entry->conflict ? origin_read(entry, &(size_t){0}) : host,
                          text_at(entry, store->upper), host};
    if (!merge.base || !merge.changed || !host || merge_run(store->arena, &merge) < 0 ||
        merge.dropped.count > 0 || merge.conflicts.count > 0 || changes_format(&merge) ||
        tools_write(file, merge.result, strlen(merge.result)) < 0)
        return;
    entry->held = entry->conflict = false;
    entry->merged = file;
}
