/* `hutch review diff`. */
#include "history.h"
#include "pager.h"
#include "patch.h"
#include "rename.h"
#include "request.h"
#include "show.h"

enum { BAR_MAX = 30, NAME_WIDTH_MAX = 50 };

struct printer {
    struct request *request;
    struct pager pager;
    size_t files;
    struct line_count lines;
    int width; /* of the names, for --stat */
};

static const char *colour_of(char kind)
{
    static const struct pair colours[] = {
        {"d", "1"}, {"#", "33"}, {"@", "36"}, {"+", "32"}, {"-", "31"}};
    for (size_t i = 0; i < COUNT(colours); i++)
        if (*colours[i].key == kind)
            return colours[i].value;
    return NULL;
}

/* Keeps tabs. */
static void add_printable(struct buffer *shown, char *line)
{
    for (char *tab; (tab = strchr(line, '\t')); line = tab + 1) {
        *tab = '\0';
        buffer_add_printable(shown, line);
        buffer_add_text(shown, "\t");
    }
    buffer_add_printable(shown, line);
}

static int32_t print_patch(struct printer *printer, struct buffer *text)
{
    hutch *h = printer->request->h;
    if (!printer->pager.terminal)
        return show_print(h, printer->pager.fd, text);
    auto_buffer struct buffer shown = {0};
    char kind = 0;
    for (char *line = text->bytes, *end = NULL; line && (end = strchr(line, '\n'));
         line = end + 1) {
        *end = '\0';
        kind = patch_line_kind(line, kind);
        const char *colour = printer->pager.colour ? colour_of(kind) : NULL;
        if (colour)
            buffer_printf(&shown, "\033[%sm", colour);
        add_printable(&shown, line);
        buffer_add_text(&shown, colour ? "\033[m\n" : "\n");
    }
    return show_print(h, printer->pager.fd, &shown);
}

static const char *stat_name(const struct entry *entry)
{
    auto_buffer struct buffer name = {0};
    if (rename_is_plain(entry)) {
        buffer_add_printable(&name, entry_shown_path(entry->moved_from));
        buffer_add_text(&name, " -> ");
    }
    buffer_add_printable(&name, entry_shown_path(entry));
    return arena_strdup(entry->store->arena, buffer_text(&name));
}

static void add_bar(struct buffer *out, const struct printer *printer, char sign, size_t lines,
                    size_t all)
{
    size_t length = all <= BAR_MAX ? lines : (lines * BAR_MAX + all - 1) / all;
    if (printer->pager.colour && length > 0)
        buffer_printf(out, "\033[%sm", colour_of(sign));
    for (size_t i = 0; i < length; i++)
        buffer_add(out, &sign, 1);
    buffer_add_text(out, printer->pager.colour && length > 0 ? "\033[m" : "");
}

static int32_t print_stat(struct printer *printer, const struct entry *entry, const char *patch)
{
    auto_buffer struct buffer out = {0};
    struct line_count count = {0};
    patch_count(patch, &count);
    patch_count(patch, &printer->lines);
    printer->files++;
    size_t all = count.added + count.removed;
    buffer_printf(&out, " %-*s | ", printer->width, stat_name(entry));
    if (count.binary)
        buffer_add_text(&out, "binary");
    else
        buffer_printf(&out, "%4zu%s", all, all ? " " : "");
    add_bar(&out, printer, '+', count.added, all);
    add_bar(&out, printer, '-', count.removed, all);
    buffer_add_text(&out, "\n");
    return show_print(printer->request->h, printer->pager.fd, &out);
}

/* Of a git folder that goes as files, only what needs a decision is worth reading. */
static bool is_printed(const struct entry *entry)
{
    const struct entry *top = entry->git_folder;
    return show_alone(entry) && patch_shows(entry) &&
           (!top || entry->named || top->named || entry->conflict || (entry->held && !top->held));
}

static int32_t print_entry(struct printer *printer, const struct entry *entry)
{
    auto_buffer struct buffer patch = {0};
    const char *error = patch_add(&patch, entry);
    if (error)
        return hutch_fail(printer->request->h, "%s", error);
    return printer->request->stat ? print_stat(printer, entry, buffer_text(&patch))
                                  : print_patch(printer, &patch);
}

static void add_comment(struct buffer *out, const char *kind, const char *text)
{
    buffer_printf(out, "# %s ", kind);
    buffer_add_printable(out, text);
    buffer_add_text(out, "\n");
}

/* `git apply` and `patch` pass over these lines. */
static int32_t print_preface(struct printer *printer)
{
    const struct changes *changes = &printer->request->changes;
    hutch *h = printer->request->h;
    auto_buffer struct buffer out = {0};
    struct history history = history_of(changes);
    for (size_t i = 0; i < history.commit_count; i++)
        add_comment(&out, "commit",
                    hutch_format(h, "%.7s %s", history.commits[i].id, history.commits[i].subject));
    for (size_t i = 0; i < history.ref_count; i++)
        add_comment(&out, history.refs[i].change, history.refs[i].title);
    for (size_t i = 0; i < history.unshown.count; i++)
        add_comment(&out, "only in commits:", history.unshown.items[i]);
    for (size_t i = 0; i < changes->count; i++) {
        const char *folded = show_folded(changes, i);
        if (folded)
            add_comment(&out, show_folded_kind(changes->entries[i]),
                        hutch_format(h, "%s/: %s", entry_shown_path(changes->entries[i]), folded));
    }
    return print_patch(printer, &out);
}

static int32_t print_all(struct printer *printer)
{
    const struct changes *changes = &printer->request->changes;
    struct arena *arena = changes->tools->arena;
    int32_t result = print_preface(printer);
    for (size_t i = 0; printer->request->stat && i < changes->count; i++) {
        int width =
            is_printed(changes->entries[i]) ? (int)strlen(stat_name(changes->entries[i])) : 0;
        if (width > printer->width)
            printer->width = width > NAME_WIDTH_MAX ? NAME_WIDTH_MAX : width;
    }
    for (size_t i = 0; result == 0 && i < changes->count; i++)
        if (is_printed(changes->entries[i]))
            result = print_entry(printer, changes->entries[i]);
    if (result < 0 || printer->files == 0)
        return result;
    auto_buffer struct buffer out = {0};
    buffer_printf(&out, " %s changed, %s(+), %s(-)\n", show_count(arena, printer->files, "file"),
                  show_count(arena, printer->lines.added, "insertion"),
                  show_count(arena, printer->lines.removed, "deletion"));
    return show_print(printer->request->h, printer->pager.fd, &out);
}

/* A saved folder can be a whole checkout, so only naming it shows its files. */
static int32_t add_rows(struct request *request)
{
    int32_t status = 0;
    for (size_t i = 0; i < request->rows.count; i++) {
        struct row *row = &request->rows.items[i];
        if (!row->selected || row->older)
            continue;
        if (row->held.kind == HELD_RESCUED && !row->named && path_is_folder(row->held.content)) {
            hutch_say(request->h, HUTCH_NOTE, "%s is a saved folder; name it to see its files",
                      row->held.path);
            continue;
        }
        row_open(request->changes.tools, row, false);
        if (row->scan)
            changes_add(&request->changes, row->scan);
        else
            hutch_say(request->h, HUTCH_WARNING, "%s cannot be shown: %s", row->held.path,
                      row->obstacle);
        status |= !row->scan;
    }
    return status;
}

int32_t review_diff(struct request *request)
{
    show_fold(&request->changes);
    int32_t status = add_rows(request);
    struct printer printer = {request, pager_open(request->changes.tools)};
    int32_t result = print_all(&printer);
    pager_close(&printer.pager);
    if (result == -EPIPE && printer.pager.process > 0)
        return status;
    return result < 0 ? result : status;
}
