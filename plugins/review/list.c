/* `hutch review list`. */
#include "history.h"
#include "rename.h"
#include "request.h"
#include "show.h"

enum { COMMITS_SHOWN = 100 };

/* One row, in either form. */
struct line {
    const char *path, *project;
    mode_t old, new;
    bool conflict, held;
};

static const char *change_name(const struct line *line)
{
    if (!line->old || !line->new)
        return line->new ? "added" : "deleted";
    return (line->old ^ line->new) & S_IFMT ? "replaced" : "modified";
}

static const char *type_name(mode_t mode)
{
    if (S_ISREG(mode) || S_ISDIR(mode))
        return S_ISREG(mode) ? "file" : "folder";
    return S_ISLNK(mode) ? "link" : "special";
}

static const char *path_of(const struct request *request, const char *path, const char *project)
{
    const char *inner = request->all ? NULL : path_within(path, project);
    return inner && *inner ? inner : path;
}

static struct line entry_line(const struct request *request, const struct entry *entry)
{
    const char *project = entry->store->project;
    return (struct line){path_of(request, entry_host_path(entry), project),
                         project,
                         entry->old,
                         entry->new,
                         entry->conflict && !entry->git_data,
                         entry->held};
}

static struct line row_line(const struct request *request, const struct row *row)
{
    struct line line = {path_of(request, row->held.path, row->held.project), row->held.project,
                        .conflict = row_conflicts(row), .held = true};
    row_modes(row, &line.old, &line.new);
    return line;
}

static void add_columns(struct buffer *out, const char *change, bool conflict, bool held,
                        const char *text)
{
    buffer_printf(out, "%-9s %-9s %-5s ", change, conflict ? "conflict" : "-", held ? "held" : "-");
    buffer_add_printable(out, text);
    buffer_add_text(out, "\n");
}

static void add_line(struct buffer *out, const struct line *line, const char *remark)
{
    auto_buffer struct buffer text = {0};
    buffer_printf(&text, "%s%s", line->path, S_ISDIR(line->new ? line->new : line->old) ? "/" : "");
    if (remark)
        buffer_printf(&text, "  (%s)", remark);
    add_columns(out, change_name(line), line->conflict, line->held, buffer_text(&text));
}

static void add_history(struct buffer *out, const struct request *request,
                        const struct history *history)
{
    size_t first =
        history->commit_count > COMMITS_SHOWN ? history->commit_count - COMMITS_SHOWN : 0;
    if (first > 0)
        add_columns(out, "commit", false, false,
                    hutch_format(request->h, "(%zu earlier ones; see list --json)", first));
    for (size_t i = first; i < history->commit_count; i++)
        add_columns(out, "commit", false, false,
                    hutch_format(request->h, "%.7s %s", history->commits[i].id,
                                 history->commits[i].subject));
    for (size_t i = 0; i < history->ref_count; i++) {
        const struct ref_change *ref = &history->refs[i];
        add_columns(out, ref->change, ref->conflict, ref->held,
                    request->all ? hutch_format(request->h, "%s in %s", ref->title,
                                                ref->repository->store->project)
                                 : ref->title);
    }
}

/* A git folder that goes as files is one row, and those that need a decision. */
static bool is_in_git_folder(const struct entry *entry)
{
    const struct entry *top = entry->git_folder;
    return top && top != entry && entry_pending(top) && top->selected && !top->named &&
           !entry->conflict && entry->held == top->held;
}

static void add_entry(struct buffer *out, const struct request *request, size_t index)
{
    const struct entry *entry = request->changes.entries[index];
    const struct entry *old = rename_is_plain(entry) ? entry->moved_from : NULL;
    const char *folded = show_folded(&request->changes, index);
    if (!folded && (!show_alone(entry) || is_in_git_folder(entry) ||
                    (!entry->new &&rename_is_plain(entry->moved_to) &&
                     entry->moved_to->moved_from == entry && !entry->moved_to->ignored)))
        return;
    struct line line = entry_line(request, entry);
    if (old)
        add_columns(out, "renamed", line.conflict || old->conflict, line.held || old->held,
                    hutch_format(request->h, "%s -> %s", entry_line(request, old).path, line.path));
    else if (folded)
        add_line(out, &line, hutch_format(request->h, "%s: %s", show_folded_kind(entry), folded));
    else
        add_line(out, &line, entry_was_merged(entry) ? "merged with your change" : NULL);
}

static void add_text(struct buffer *out, const struct request *request,
                     const struct history *history)
{
    show_fold(&request->changes);
    add_history(out, request, history);
    for (size_t i = 0; i < request->changes.count; i++)
        add_entry(out, request, i);
    for (size_t i = 0; i < request->rows.count; i++) {
        const struct row *row = &request->rows.items[i];
        const char *remark = row->held.reason ? row->held.reason : held_kind_name(row->held.kind);
        if (!row->selected)
            continue;
        struct line line = row_line(request, row);
        add_line(out, &line,
                 row->older ? hutch_format(request->h, "%s; an earlier version", remark) : remark);
    }
}

static void add_member(struct buffer *out, const char *key, const char *text)
{
    buffer_printf(out, "%s\"%s\":", out->bytes[out->size - 1] == '{' ? "" : ",", key);
    buffer_add_json(out, text);
}

static void open_object(struct buffer *out)
{
    buffer_add_text(out, out->bytes[out->size - 1] == '[' ? "\n{" : ",\n{");
}

static void add_flags(struct buffer *out, bool conflict, bool held)
{
    buffer_printf(out, ",\"conflict\":%s,\"held\":%s", conflict ? "true" : "false",
                  held ? "true" : "false");
}

/* Leaves the object open. */
static void add_object(struct buffer *out, const struct line *line)
{
    mode_t mode = line->new ? line->new : line->old;
    open_object(out);
    add_member(out, "path", line->path);
    add_member(out, "project", line->project);
    buffer_printf(out, ",\"change\":\"%s\",\"type\":\"%s\",\"mode\":\"%04o\"", change_name(line),
                  type_name(mode), mode & ALLPERMS);
    add_flags(out, line->conflict, line->held);
}

static void add_json_changes(struct buffer *out, const struct request *request)
{
    for (size_t i = 0; i < request->changes.count; i++) {
        const struct entry *entry = request->changes.entries[i];
        if (!entry->selected || !entry->differs)
            continue;
        struct line line = entry_line(request, entry);
        add_object(out, &line);
        if (entry->moved_from)
            add_member(out, "renamed_from", entry_line(request, entry->moved_from).path);
        buffer_add_text(out, entry_was_merged(entry) ? ",\"merged\":true}" : "}");
    }
    for (size_t i = 0; i < request->rows.count; i++) {
        const struct row *row = &request->rows.items[i];
        if (!row->selected)
            continue;
        struct line line = row_line(request, row);
        add_object(out, &line);
        add_member(out, "kind", held_kind_name(row->held.kind));
        add_member(out, "owner", row->held.owner);
        add_member(out, "reason", row->held.reason);
        buffer_add_text(out, "}");
    }
}

static void add_json(struct buffer *out, const struct request *request,
                     const struct history *history)
{
    buffer_add_text(out, "{\"version\":1,\"changes\":[");
    add_json_changes(out, request);
    buffer_add_text(out, history->commit_count ? "],\n\"commits\":[" : "");
    for (size_t i = 0; i < history->commit_count; i++) {
        open_object(out);
        add_member(out, "repository", history->commits[i].repository->common);
        add_member(out, "id", history->commits[i].id);
        add_member(out, "subject", history->commits[i].subject);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, history->ref_count ? "],\n\"refs\":[" : "");
    for (size_t i = 0; i < history->ref_count; i++) {
        const struct ref_change *ref = &history->refs[i];
        open_object(out);
        add_member(out, "repository", ref->repository->common);
        add_member(out, "name", ref->name);
        add_member(out, "change", ref->change);
        add_member(out, "old", *ref->old ? ref->old : NULL);
        add_member(out, "new", *ref->new ? ref->new : NULL);
        add_flags(out, ref->conflict, ref->held);
        buffer_add_text(out, "}");
    }
    buffer_add_text(out, "]}\n");
}

int32_t review_list(struct request *request)
{
    auto_buffer struct buffer out = {0};
    struct history history = history_of(&request->changes);
    (request->json ? add_json : add_text)(&out, request, &history);
    int32_t result = show_print(request->h, STDOUT_FILENO, &out);
    history_warn(request->h, &history);
    return result;
}
