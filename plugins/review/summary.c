#include "summary.h"

#include "history.h"
#include "patch.h"
#include "show.h"
#include "survey.h"

enum { NAMES_SHOWN = 3, TEXT_SHOWN = 60, COMPARED_MAX = 200, COUNTED_MAX = 5000 };

static void add_list(struct buffer *out, const char *title, const struct strings *items,
                     const char *separator)
{
    for (size_t i = 0; i < items->count && i < NAMES_SHOWN; i++) {
        auto_buffer struct buffer text = {0};
        buffer_printf(&text, "%.*s%s", TEXT_SHOWN, items->items[i],
                      strlen(items->items[i]) > TEXT_SHOWN ? "..." : "");
        buffer_printf(out, "%s%s", i ? "" : title, i ? separator : ": ");
        buffer_add_printable(out, buffer_text(&text));
    }
    if (items->count > NAMES_SHOWN)
        buffer_printf(out, "%sand %zu more", separator, items->count - NAMES_SHOWN);
    buffer_add_text(out, items->count ? "\n" : "");
}

static void add_commits(struct buffer *out, const struct changes *changes)
{
    struct arena *arena = changes->tools->arena;
    struct history history = history_of(changes);
    struct strings subjects = {0};
    for (size_t i = 0; i < history.commit_count; i++)
        strings_add(arena, &subjects, history.commits[i].subject);
    add_list(out, show_count(arena, subjects.count, "commit"), &subjects, "; ");
}

/* Each file that both sides have costs a run of diff, so with very many the lines are left out. */
static void add_files(struct buffer *out, const struct changes *changes)
{
    struct strings folded = {0};
    struct line_count lines = {0};
    size_t files = 0, compared = 0;
    bool counted = true;
    for (size_t i = 0; i < changes->count; i++) {
        const struct entry *entry = changes->entries[i];
        const char *size = show_folded(changes, i);
        auto_buffer struct buffer patch = {0};
        if (size && !entry->large_file)
            strings_add(
                changes->tools->arena, &folded,
                arena_printf(changes->tools->arena, "%s/ (%s)", entry_shown_path(entry), size));
        if (!show_alone(entry) || !patch_shows(entry) || entry->git_folder)
            continue;
        compared += entry->new && (entry->old || entry->moved_from);
        counted = ++files <= COUNTED_MAX && counted && compared <= COMPARED_MAX &&
                  !patch_add(&patch, entry);
        patch_count(buffer_text(&patch), &lines);
    }
    if (files > 0)
        buffer_add_text(out, show_count(changes->tools->arena, files, "file"));
    if (files > 0 && counted)
        buffer_printf(out, ", +%zu -%zu lines", lines.added, lines.removed);
    buffer_add_text(out, files > 0 ? "\n" : "");
    add_list(out, "ignored", &folded, ", ");
}

void summary_add(struct buffer *out, struct store *store)
{
    struct changes changes = {store->tools};
    struct strings held = {0}, conflicts = {0};
    struct scan scan;
    if (survey(store, &scan) < 0)
        return;
    changes_add(&changes, &scan);
    changes_examine(&changes);
    changes_select(&changes, "/", false);
    show_fold(&changes);
    add_commits(out, &changes);
    add_files(out, &changes);
    for (size_t i = 0; i < changes.count; i++) {
        const struct entry *entry = changes.entries[i];
        if (entry->held || (entry->conflict && entry_pending(entry)))
            strings_add(store->arena, entry->held ? &held : &conflicts, entry_shown_path(entry));
    }
    add_list(out, "held", &held, ", ");
    add_list(out, "conflicts", &conflicts, ", ");
}
