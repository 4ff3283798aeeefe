/* `hutch review diff`, in git's patch format. The host's diff program finds the hunks. */
#include <fcntl.h>

#include "../common/tree.h"
#include "command.h"
#include "helpers/links.h"

/* Both sides together fit in what hutch_run returns, even at two bytes a line. */
enum { TEXT_MAX = 4 * 1024 * 1024, DIFF_SECONDS = 60 };

struct side {
    mode_t mode;       /* 0 unless it is a file or a link */
    const char *label; /* a/PATH, b/PATH or /dev/null */
    char *text;        /* NULL if it is binary or too large */
};

/* git's quoting, which also keeps a name from acting on a terminal. */
static const char *quote(struct arena *arena, const char *prefix, const char *path)
{
    auto_buffer struct buffer name = {0}, printable = {0};
    buffer_add_printable(&printable, path);
    path += *path == '/';
    if (!strpbrk(buffer_text(&printable), "\"\\"))
        return arena_printf(arena, "%s%s", prefix, path);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        buffer_printf(&name, *at < ' ' || *at > '~' || strchr("\"\\", *at) ? "\\%03o" : "%c", *at);
    return arena_printf(arena, "\"%s%s\"", prefix, buffer_text(&name));
}

static int read_side(struct arena *arena, int root, const char *path, struct side *side)
{
    if (!side->mode) {
        *side = (struct side){.label = "/dev/null", .text = arena_strdup(arena, "")};
        return 0;
    }
    if (S_ISLNK(side->mode)) {
        auto_close int folder = tree_open_parent(root, path);
        side->text = folder < 0 ? NULL : tree_link(arena, folder, path_name(path));
        return side->text ? 0 : -errno;
    }
    size_t size = 0;
    auto_close int fd = tree_open(root, path, O_RDONLY);
    int result = fd < 0 ? -errno : file_read_fd(arena, fd, TEXT_MAX, &side->text, &size);
    if (result == 0 && strlen(side->text) != size)
        side->text = NULL;
    return result == -EFBIG ? 0 : result;
}

/* The one hunk of a text that is all new or all gone. */
static void add_whole(struct buffer *out, char sign, const char *text)
{
    size_t lines = !text_ends(text, "\n");
    for (const char *at = text; (at = strchr(at, '\n')); at++)
        lines++;
    buffer_printf(out, sign == '+' ? "@@ -0,0 +1,%zu @@\n" : "@@ -1,%zu +0,0 @@\n", lines);
    while (*text) {
        size_t length = strcspn(text, "\n");
        buffer_printf(out, "%c%.*s\n", sign, (int)length, text);
        if (!text[length])
            buffer_add_text(out, "\\ No newline at end of file\n");
        text += length + (text[length] == '\n');
    }
}

static bool leads_through_review(struct arena *arena, const struct store *store, const char *path)
{
    struct strings steps = {0};
    const char *real = link_chain(arena, "/", path, &steps);
    strings_add(arena, &steps, real ? real : store->folder);
    for (size_t i = 0; i < steps.count; i++)
        if (path_within(steps.items[i], store->project) ||
            path_within(steps.items[i], store->folder))
            return true;
    return false;
}

/* hutch_run distrusts the working directory, which need not be the project under review. */
static const char *find_diff(hutch *h, const struct store *store)
{
    auto_arena struct arena scratch = {0};
    struct strings folders = text_split(&scratch, getenv("PATH"), ":");
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = path_join(&scratch, folders.items[i], "diff");
        const char *found = *path == '/' ? hutch_which(h, path) : NULL;
        if (found && !leads_through_review(&scratch, store, path))
            return found;
    }
    return NULL;
}

/* diff gets copies, as it would follow links and could not read a file of mode 0. */
static int32_t add_hunks(hutch *h, struct buffer *out, const struct store *store, const char *old,
                         const char *new)
{
    const char *program = find_diff(h, store);
    if (!program)
        return hutch_fail(h, "there is no diff on PATH outside the project; install diffutils");
    char *copy = hutch_format(h, "%s/diff-XXXXXX", store->path);
    auto_close int fd = mkostemp(copy, O_CLOEXEC);
    int32_t result = fd < 0 ? -errno : file_write_all(fd, old, strlen(old));
    const char *output = "";
    struct hutch_program diff = {.argv = LIST(program, "-a", "-u", copy, "-"),
                                 .env = LIST("LC_ALL=C"),
                                 .input = new,
                                 .seconds = DIFF_SECONDS};
    if (result == 0)
        result = hutch_run(h, &diff, &output, NULL);
    if (fd >= 0)
        unlink(copy);
    const char *hunks = result == 1 ? strstr(output, "\n@@ ") : NULL;
    if (!hunks)
        return hutch_fail(h, "run %s: %s", program, result < 0 ? strerror(-result) : "it failed");
    buffer_add_text(out, hunks + 1);
    return 0;
}

static void add_modes(struct buffer *out, mode_t old, mode_t new)
{
    old = S_ISLNK(old) ? S_IFLNK : old;
    new = S_ISLNK(new) ? S_IFLNK : new;
    if (!old || !new)
        buffer_printf(out, "%s file mode %06o\n", new ? "new" : "deleted", old | new);
    else if (old != new)
        buffer_printf(out, "old mode %06o\nnew mode %06o\n", old, new);
}

static int32_t add_patch(hutch *h, struct buffer *out, const struct store *store,
                         const struct entry *entry, mode_t old_mode, mode_t new_mode)
{
    auto_arena struct arena scratch = {0};
    const char *path = shown_path(store, entry);
    struct side old = {old_mode, quote(&scratch, "a/", path)};
    struct side new = {new_mode, quote(&scratch, "b/", path)};
    buffer_printf(out, "diff --git %s %s\n", old.label, new.label);
    add_modes(out, old.mode, new.mode);
    int result = read_side(&scratch, store->host, entry->path, &old);
    if (result < 0 || (result = read_side(&scratch, store->upper, entry->path, &new)) < 0)
        return hutch_fail(h, "read %s: %s", path, strerror(-result));
    if (!old.text || !new.text) {
        buffer_printf(out, "Binary files %s and %s differ\n", old.label, new.label);
        return 0;
    }
    if (text_equal(old.text, new.text))
        return 0;
    /* patch takes a space for the end of a name, unless a tab follows. */
    const char *end = strchr(path, ' ') ? "\t" : "";
    buffer_printf(out, "--- %s%s\n+++ %s%s\n", old.label, old.mode ? end : "", new.label,
                  new.mode ? end : "");
    if (*old.text && *new.text)
        return add_hunks(h, out, store, old.text, new.text);
    add_whole(out, *new.text ? '+' : '-', *new.text ? new.text : old.text);
    return 0;
}

/* Keeps line ends and tabs. */
static void make_printable(struct buffer *text)
{
    struct buffer shown = {0};
    for (char *at = text->bytes; at && *at;) {
        size_t length = strcspn(at, "\n\t");
        char end = at[length];
        at[length] = '\0';
        buffer_add_printable(&shown, at);
        buffer_add(&shown, &end, end != '\0');
        at += length + (end != '\0');
    }
    buffer_free(text);
    *text = shown;
}

static int32_t print_entry(hutch *h, const struct store *store, const struct entry *entry)
{
    auto_buffer struct buffer out = {0};
    mode_t old = S_ISREG(entry->old) || S_ISLNK(entry->old) ? entry->old : 0;
    mode_t new = S_ISREG(entry->new) || S_ISLNK(entry->new) ? entry->new : 0;
    int32_t result = 0;
    if (old && new &&S_ISLNK(old) != S_ISLNK(new)) {
        result = add_patch(h, &out, store, entry, old, 0);
        old = 0;
    }
    if (result == 0 && (old || new))
        result = add_patch(h, &out, store, entry, old, new);
    if (isatty(STDOUT_FILENO))
        make_printable(&out);
    return result < 0 ? result : print_out(h, &out);
}

int32_t review_diff(const struct request *request)
{
    for (const struct scan *scan = request->scans; scan < request->scans + request->count; scan++) {
        for (size_t i = 0; i < scan->count; i++) {
            const struct entry *entry = scan->entries[i];
            if (!entry->selected || !entry->differs || is_folded(request, entry))
                continue;
            int32_t result = print_entry(request->h, scan->store, entry);
            if (result < 0)
                return result;
        }
    }
    return 0;
}
