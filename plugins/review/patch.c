#include "patch.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "common/tree.h"
#include "origin.h"
#include "rename.h"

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
    if (fd < 0)
        return -errno;
    int result = file_read_fd(arena, fd, TEXT_MAX, &side->text, &size);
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

/* diff gets copies, as it would follow links and could not read a file of mode 0. */
static const char *add_hunks(struct tools *tools, struct buffer *out, const char *old,
                             const char *new)
{
    auto_close int copy = memfd_create("old", MFD_CLOEXEC);
    int result = copy < 0 ? -errno : file_write_all(copy, old, strlen(old));
    if (result < 0)
        return strerror(-result);
    struct output output;
    struct program diff = {
        .argv = LIST("diff", "-a", "-u", arena_printf(tools->arena, "/proc/self/fd/%d", copy), "-"),
        .env = LIST("LC_ALL=C"),
        .input = new,
        .input_size = strlen(new),
        .keep = copy,
    };
    result = tools_run(tools, &diff, &output);
    const char *hunks = result == 1 ? strstr(output.text, "\n@@ ") : NULL;
    if (result == -ENOENT)
        return arena_printf(tools->arena, "%s; install diffutils", output.error);
    buffer_add_text(out, hunks ? hunks + 1 : "");
    return hunks ? NULL : output.error;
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

static const char *read_sides(struct arena *arena, const struct entry *source,
                              const struct entry *entry, struct side *old, struct side *new)
{
    int result = read_side(arena, source->store->host, source->path, old);
    if (result == 0 && entry->merged && new->mode)
        result = read_side(arena, AT_FDCWD, path_real(arena, entry->merged), new);
    else if (result == 0)
        result = read_side(arena, entry->store->upper, entry->path, new);
    return result == 0 ? NULL
                       : arena_printf(entry->store->arena, "read %s: %s", entry_shown_path(entry),
                                      strerror(-result));
}

/* From the host's file of `source` to the layer's of `entry`. */
static const char *add_patch(struct buffer *out, const struct entry *source,
                             const struct entry *entry, mode_t old_mode, mode_t new_mode)
{
    auto_arena struct arena scratch = {0};
    const char *from = entry_shown_path(source), *to = entry_shown_path(entry);
    struct side old = {old_mode, quote(&scratch, "a/", from)};
    struct side new = {new_mode, quote(&scratch, "b/", to)};
    buffer_printf(out, "diff --git %s %s\n", old.label, new.label);
    add_modes(out, old.mode, new.mode);
    if (source != entry)
        buffer_printf(out, "rename from %s\nrename to %s\n", quote(&scratch, "", from),
                      quote(&scratch, "", to));
    const char *error = read_sides(&scratch, source, entry, &old, &new);
    if (error || text_equal(old.text, new.text))
        return error;
    if (!old.text || !new.text) {
        if (source == entry ||
            !tree_equal(entry_host_path(source),
                        arena_printf(&scratch, "%s/upper/%s", entry->store->path, entry->path)))
            buffer_printf(out, "Binary files %s and %s differ\n", old.label, new.label);
        return NULL;
    }
    /* patch takes a space for the end of a name, unless a tab follows. */
    buffer_printf(out, "--- %s%s\n+++ %s%s\n", old.label, old.mode && strchr(from, ' ') ? "\t" : "",
                  new.label, new.mode &&strchr(to, ' ') ? "\t" : "");
    if (*old.text && *new.text)
        return add_hunks(entry->store->tools, out, old.text, new.text);
    add_whole(out, *new.text ? '+' : '-', *new.text ? new.text : old.text);
    return NULL;
}

static mode_t file_mode(mode_t mode)
{
    return S_ISREG(mode) || S_ISLNK(mode) ? mode : 0;
}

bool patch_shows(const struct entry *entry)
{
    bool renamed =
        entry->moved_to && entry->moved_to->moved_from == entry && rename_is_plain(entry->moved_to);
    return !renamed && (file_mode(entry->old) || file_mode(entry->new));
}

const char *patch_add(struct buffer *out, const struct entry *entry)
{
    const struct entry *source = rename_is_plain(entry) ? entry->moved_from : entry;
    mode_t old = file_mode(source->old), new = file_mode(entry->new);
    if (!old || !new || S_ISLNK(old) == S_ISLNK(new))
        return add_patch(out, source, entry, old, new);
    const char *error = add_patch(out, entry, entry, old, 0);
    return error ? error : add_patch(out, entry, entry, 0, new);
}

char patch_line_kind(const char *line, char previous)
{
    if (text_after(line, "diff ") || (previous == PATCH_HEADER && *line != '@'))
        return PATCH_HEADER;
    return *line;
}

void patch_count(const char *patch, struct line_count *count)
{
    char kind = 0;
    for (const char *line = patch; line && *line; line = text_after(strchr(line, '\n'), "\n")) {
        kind = patch_line_kind(line, kind);
        count->added += kind == '+';
        count->removed += kind == '-';
        count->binary |= kind == PATCH_HEADER && text_after(line, "Binary ");
    }
}
