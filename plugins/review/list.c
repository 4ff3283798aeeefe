/* `hutch review list`. */
#include "command.h"

static const char *change_name(const struct entry *entry)
{
    if (!entry->old || !entry->new)
        return entry->new ? "added" : "deleted";
    return (entry->old ^ entry->new) & S_IFMT ? "replaced" : "modified";
}

static const char *type_name(mode_t mode)
{
    if (S_ISREG(mode) || S_ISDIR(mode))
        return S_ISREG(mode) ? "file" : "folder";
    return S_ISLNK(mode) ? "link" : "special";
}

static void add_line(struct buffer *out, const char *path, const struct store *store,
                     const struct entry *entry)
{
    buffer_printf(out, "%-9s %-9s %-5s ", change_name(entry), entry->conflict ? "conflict" : "-",
                  is_held(store, entry) ? "held" : "-");
    buffer_add_printable(out, path);
    buffer_add_text(out, S_ISDIR(entry->new ? entry->new : entry->old) ? "/\n" : "\n");
}

static void add_object(struct buffer *out, const char *path, const struct store *store,
                       const struct entry *entry)
{
    mode_t mode = entry->new ? entry->new : entry->old;
    buffer_add_text(out, "{\"path\":");
    buffer_add_json(out, path);
    buffer_add_text(out, ",\"project\":");
    buffer_add_json(out, store->project);
    buffer_printf(out, ",\"change\":\"%s\",\"type\":\"%s\",\"mode\":\"%04o\"", change_name(entry),
                  type_name(mode), mode & ALLPERMS);
    buffer_printf(out, ",\"conflict\":%s,\"held\":%s}", entry->conflict ? "true" : "false",
                  is_held(store, entry) ? "true" : "false");
}

int32_t review_list(const struct request *request)
{
    auto_buffer struct buffer out = {0};
    size_t shown = 0, folded = 0;
    buffer_add_text(&out, request->json ? "{\"version\":1,\"changes\":[" : "");
    for (const struct scan *scan = request->scans; scan < request->scans + request->count; scan++) {
        for (size_t i = 0; i < scan->count; i++) {
            const struct entry *entry = scan->entries[i];
            if (!entry->selected || !entry->differs)
                continue;
            const char *path = (request->all ? entry_host_path : shown_path)(scan->store, entry);
            if (request->json) {
                buffer_add_text(&out, shown++ ? ",\n" : "\n");
                add_object(&out, path, scan->store, entry);
            } else if (is_folded(request, entry)) {
                folded += !S_ISDIR(entry->new);
            } else {
                add_line(&out, path, scan->store, entry);
            }
        }
    }
    buffer_add_text(&out, request->json ? "]}\n" : "");
    int32_t result = print_out(request->h, &out);
    if (folded > 0)
        hutch_say(request->h, HUTCH_NOTE, "and %zu new in .git/objects; name it to see them",
                  folded);
    return result;
}
