#include "choose.h"

#include "survey.h"

const char choose_host_changed[] =
    "it changed on the host meanwhile; keep yours with `hutch review discard PATH`, or replace it "
    "with `hutch review apply --force PATH`";
const char choose_with_checkout[] = "it arrives together with HEAD and the index";

static bool select_entry(struct entry *entry, const struct entry *cause)
{
    if (!entry || entry->selected)
        return false;
    /* Forcing a file makes again the folders that the host has removed, but replaces nothing. */
    entry->forced = cause && cause->forced && !entry->old;
    return entry->selected = true;
}

static bool select_group(struct entry *top)
{
    if (!top || top->group.selected)
        return false;
    return top->group.selected = true;
}

static bool needs_parent(const struct entry *entry)
{
    return entry->new && entry->parent && !S_ISDIR(entry->parent->old);
}

static bool spread_from(struct entry *entry)
{
    if (!entry_pending(entry))
        return false;
    const struct checkout *checkout = entry->tracked ? entry->checkout : NULL;
    if (!entry->selected)
        return ((entry->swap && entry->swap->group.selected) ||
                (entry->git_folder && entry->git_folder->group.selected) ||
                (checkout && checkout->group.selected)) &&
               select_entry(entry, NULL);
    bool more = select_group(entry->swap);
    more |= select_group(entry->git_folder);
    more |= select_entry(entry->moved_from, NULL);
    if (entry->moved_to && entry->moved_to->moved_from == entry)
        more |= select_entry(entry->moved_to, NULL);
    for (; needs_parent(entry); entry = entry->parent)
        more |= select_entry(entry->parent, entry);
    return more;
}

void choose_spread(const struct changes *changes)
{
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < changes->count; i++)
            more |= spread_from(changes->entries[i]);
    }
}

/* Naming a guarded folder releases what it holds. Naming some folder above that does not. */
static bool is_released(const struct entry *entry)
{
    for (const struct entry *above = entry->parent; above; above = above->parent)
        if (above->named && survey_releases(above, entry))
            return true;
    return entry->named;
}

static const char *held_obstacle(const struct entry *entry)
{
    if (!entry->new && entry->git_folder)
        return "it is part of a repository or worktree that was deleted; name that git folder to "
               "delete it here too";
    return "it is held back, as the host may run it; read it with `hutch review diff`, then name "
           "it to apply it";
}

static const char *own_obstacle(struct entry *entry)
{
    if (entry->too_deep)
        return "its folders are nested too deeply; move them in a --review run, or discard it";
    entry->waits = entry->held && !is_released(entry);
    if (entry->waits)
        return held_obstacle(entry);
    if (entry->repository && entry->repository->obstacle && entry->git_folder)
        return entry->repository->obstacle;
    if (!entry->conflict || entry->forced || entry->carried)
        return NULL;
    return entry->store->undoes ? "it has changed since" : choose_host_changed;
}

void choose_obstacles(const struct changes *changes)
{
    for (size_t i = 0; i < changes->count; i++) {
        struct entry *entry = changes->entries[i];
        if (entry->selected && entry_pending(entry) && !entry->obstacle)
            entry->obstacle = own_obstacle(entry);
    }
}

static const char *goes_with(const struct entry *other)
{
    return arena_printf(other->store->arena, "it goes with %s, which stays",
                        entry_shown_path(other));
}

static bool block_group(struct group *group, const struct entry *entry)
{
    if (group->obstacle)
        return false;
    group->obstacle = goes_with(entry);
    group->waits = entry->waits;
    return true;
}

/* A held file stops only what cannot exist beside it. */
static bool block_groups(const struct entry *entry)
{
    bool more = false;
    struct checkout *checkout = entry->tracked && !entry->waits ? entry->checkout : NULL;
    if (checkout && checkout->group.selected && !checkout->group.obstacle) {
        checkout->group.obstacle = arena_printf(entry->store->arena, "they go with %s, which stays",
                                                entry_shown_path(entry));
        more = true;
    }
    if (entry->git_folder && !entry->waits)
        more |= block_group(&entry->git_folder->group, entry);
    if (entry->swap && (!entry->waits || entry == entry->swap || !entry->new))
        more |= block_group(&entry->swap->group, entry);
    return more;
}

static bool follow(struct entry *entry, const struct entry *other)
{
    if (!other || !other->obstacle)
        return false;
    entry->obstacle =
        other == entry->parent ? "a folder above it cannot be applied" : goes_with(other);
    entry->waits = other->waits;
    return true;
}

static bool follow_group(struct entry *entry, const struct entry *top)
{
    if (!top || !top->group.obstacle)
        return false;
    entry->obstacle = top->group.obstacle;
    entry->waits = top->group.waits;
    return true;
}

static bool take_obstacle(struct entry *entry)
{
    const struct checkout *checkout = entry->checkout;
    if (checkout && checkout->group.selected && checkout->group.obstacle && !entry->named) {
        entry->obstacle = choose_with_checkout;
        return true;
    }
    if (entry->carried)
        return false;
    const struct entry *source =
        entry->moved_from && !entry->moved_from->waits ? entry->moved_from : NULL;
    return follow(entry, needs_parent(entry) ? entry->parent : NULL) ||
           follow_group(entry, entry->git_folder) || follow_group(entry, entry->swap) ||
           follow(entry, entry->moved_to) || follow(entry, source);
}

void choose_propagate(const struct changes *changes)
{
    for (bool more = true; more;) {
        more = false;
        for (size_t i = 0; i < changes->count; i++) {
            struct entry *entry = changes->entries[i];
            if (!entry->selected || !entry_pending(entry) || entry->done)
                continue;
            if (!entry->obstacle)
                more |= take_obstacle(entry);
            if (entry->obstacle)
                more |= block_groups(entry);
        }
    }
}
