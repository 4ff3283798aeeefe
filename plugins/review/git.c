#include "git.h"

#include <fcntl.h>

#include "common/tree.h"
#include "helpers/git_config.h"
#include "helpers/glob.h"

static const char *in_view(const struct git *git, const char *name)
{
    return path_join(git->tools->arena, git->folder, name);
}

static int write_text(const struct git *git, const char *name, const char *text)
{
    return tools_write(in_view(git, name), text, strlen(text));
}

void git_use_format(const struct git *git, const char *text)
{
    struct git_config config = {0};
    if (git->folder && text &&
        git_config_parse(git->tools->arena, text, strlen(text), &config, NULL) == 0 &&
        text_equal(git_config_get(&config, "extensions.objectformat"), "sha256"))
        write_text(git, "config",
                   "[core]\nrepositoryformatversion=1\n[extensions]\nobjectformat=sha256\n");
}

static int make_view(struct git *git, const char *common)
{
    struct arena *arena = git->tools->arena;
    int result = 0;
    for (const char *const *name = LIST("refs", "objects/info", "objects/pack"); *name; name++)
        result = result < 0 ? result : folder_make(in_view(git, *name));
    if (result == 0)
        result = write_text(git, "HEAD", "ref: refs/heads/none\n");
    if (result < 0 || !common)
        return result;
    char *config = NULL;
    file_read(arena, path_join(arena, common, "config"), 0, GIT_CONFIG_MAX, &config, NULL);
    git_use_format(git, config);
    git_copy_in(git, AT_FDCWD, path_join(arena, common, "shallow"), "shallow");
    return write_text(git, "objects/info/alternates", arena_printf(arena, "%s/objects\n", common));
}

struct git git_host_view(struct tools *tools, const char *common)
{
    struct git git = {tools, tools_scratch(tools)};
    if (make_view(&git, common) < 0)
        git.folder = NULL;
    return git;
}

const char *git_copy_in(struct git *git, int root, const char *path, const char *name)
{
    struct stat status;
    auto_close int from = git->folder ? tree_open(root, path, O_RDONLY) : -1;
    if (from < 0 || fstat(from, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    const char *copy = in_view(git, name);
    unlink(copy);
    auto_close int to = open(copy, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return to < 0 || tree_copy_bytes(from, to, status.st_size) < 0 ? NULL : copy;
}

/* Not the rest of objects/: alternates lead elsewhere, and git believes a commit graph. */
static bool is_object_file(const char *name)
{
    return glob_match("[0-9a-f][0-9a-f]/[0-9a-f]*", name) || glob_match("pack/*.pack", name) ||
           glob_match("pack/*.idx", name);
}

void git_borrow(struct git *git, const struct scan *scan, const char *path)
{
    struct arena *arena = git->tools->arena;
    const char *objects = path_join(arena, path, "objects/");
    for (size_t i = 0; git->folder && i < scan->count; i++) {
        const struct entry *entry = scan->entries[i];
        const char *name = S_ISREG(entry->new) ? text_after(entry->path, objects) : NULL;
        if (!name || !is_object_file(name))
            continue;
        const char *inner = path_join(arena, "objects", name), *link = in_view(git, inner);
        auto_close int folder = tree_open_parent(scan->store->upper, entry->path);
        struct stat status;
        folder_make(path_parent(arena, link));
        /* A sandbox that still runs may have put something else there. */
        if (linkat(folder, path_name(name), AT_FDCWD, link, 0) < 0)
            git_copy_in(git, scan->store->upper, entry->path, inner);
        else if (lstat(link, &status) < 0 || !S_ISREG(status.st_mode))
            unlink(link);
    }
}

struct git git_view(const struct scan *scan, struct repository *repository)
{
    struct git git = {scan->store->tools, repository->view};
    if (!git.folder) {
        git = git_host_view(git.tools, repository->common);
        git_borrow(&git, scan, repository->path);
        repository->view = git.folder;
    }
    return git;
}

static const char *const *joined(struct arena *arena, const char *const *a, const char *const *b)
{
    struct strings all = {0};
    for (; *a; a++)
        strings_add(arena, &all, *a);
    for (; b && *b; b++)
        strings_add(arena, &all, *b);
    return all.items;
}

int git_run(struct git *git, const char *const *words, const struct buffer *input,
            struct output *output)
{
    struct arena *arena = git->tools->arena;
    struct output unwanted;
    output = output ? output : &unwanted;
    if (!git->folder) {
        *output = (struct output){.text = arena_strdup(arena, "")};
        git->error = "git: hutch's state has no room for temporary files";
        return -ENOSPC;
    }
    /* These matter where `folder` is the host's own, as it is to move a ref. */
    const char *const *argv =
        LIST("git", "--no-replace-objects", "--no-pager", "-c", "core.hooksPath=/dev/null", "-c",
             "core.fsmonitor=", "-c", "core.splitIndex=false", "--git-dir", git->folder);
    const char *const *env =
        LIST("LC_ALL=C", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
             "GIT_CONFIG_GLOBAL=/dev/null", "GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1");
    struct program program = {
        .argv = joined(arena, argv, words),
        .env = joined(arena, env, git->env),
        .folder = git->start ? git->start : git->folder,
        .input = input ? input->bytes : NULL,
        .input_size = input ? input->size : 0,
        .slow = list_has(LIST("pack-objects", "index-pack", "fsck"), words[0]),
        .keep = git->keep,
    };
    int status = tools_run(git->tools, &program, output);
    git->error = output->error;
    git->killed = status == -EINTR;
    return status;
}

char *git_text(struct git *git, const char *const *words, const struct buffer *input)
{
    struct output output;
    return git_run(git, words, input, &output) == 0 ? output.text : NULL;
}

bool git_is_id(const char *text)
{
    size_t digits = text ? strspn(text, "0123456789abcdef") : 0;
    return (digits == SHA1_DIGITS || digits == SHA256_DIGITS) && !text[digits] &&
           strspn(text, "0") < digits;
}

/* But for a view of reftables, only one of long names has a configuration. */
int git_id_digits(const struct git *git)
{
    return git->folder && path_exists(in_view(git, "config")) ? SHA256_DIGITS : SHA1_DIGITS;
}

bool git_contains(struct git *git, const char *new, const char *old)
{
    return git_is_id(new) && git_is_id(old) &&
           (text_equal(new, old) ||
            git_run(git, LIST("merge-base", "--is-ancestor", old, new), NULL, NULL) == 0);
}

/* Rows of "VALUE\tPATH", with `skipped` after a tag. Those of one path are next to each other. */
static void add_rows(struct arena *arena, const struct output *output, struct map *files,
                     struct map *skipped)
{
    *files = (struct map){0};
    for (char *row = output->text, *tab = NULL; row < output->text + output->size;
         row = tab + 2 + strlen(tab + 1)) {
        if (!(tab = strchr(row, '\t')))
            break;
        *tab = '\0';
        if (skipped && *row == 'S')
            map_add(arena, skipped, tab + 1, "");
        row += skipped ? strlen("S ") : 0;
        struct pair *last = files->count ? &files->items[files->count - 1] : NULL;
        if (last && text_equal(last->key, tab + 1))
            last->value = arena_printf(arena, "%s\n%s", last->value, row);
        else
            map_add(arena, files, tab + 1, row);
    }
    map_sort(files);
    if (skipped)
        map_sort(skipped);
}

/* A split index has its other half in a file beside it. */
static void copy_shared_indexes(struct git *git, const char *folder)
{
    struct arena *arena = git->tools->arena;
    struct strings names = {0};
    folder_list(arena, folder, &names);
    for (size_t i = 0; i < names.count; i++)
        if (text_after(names.items[i], "sharedindex.") &&
            !path_exists(in_view(git, names.items[i])))
            git_copy_in(git, AT_FDCWD, path_join(arena, folder, names.items[i]), names.items[i]);
}

static struct git with_index(const struct git *git, const char *file)
{
    struct arena *arena = git->tools->arena;
    struct strings env = {0};
    strings_add(arena, &env, arena_printf(arena, "GIT_INDEX_FILE=%s", file));
    struct git reader = *git;
    reader.env = strings_list(&env);
    return reader;
}

bool git_index_flags(struct git *git, const char *file, const char *folder, struct map *files,
                     struct map *skipped)
{
    struct git reader = with_index(git, file);
    struct output output;
    if (git->folder)
        copy_shared_indexes(git, folder);
    bool read = git_run(&reader, LIST("ls-files", "--stage", "-t", "-z"), NULL, &output) == 0;
    git->error = reader.error;
    add_rows(git->tools->arena, &output, files, skipped);
    return read;
}

bool git_index(struct git *git, const char *file, const char *folder, struct map *files)
{
    return git_index_flags(git, file, folder, files, &(struct map){0});
}

/* A view has no commit, so all else in the index is a difference. */
bool git_index_intended(struct git *git, const char *file, const char *folder,
                        const struct map *files, struct map *intended)
{
    struct arena *arena = git->tools->arena;
    struct git reader = with_index(git, file);
    struct output output;
    copy_shared_indexes(git, folder);
    const char *const *words =
        LIST("diff", "--cached", "--name-only", "-z", "--no-renames", "--ignore-submodules=none");
    if (git_run(&reader, words, NULL, &output) != 0)
        return false;
    struct map staged = map_of_names(arena, output.text, output.size);
    for (size_t i = 0; i < files->count; i++)
        if (!map_get(&staged, files->items[i].key))
            map_add(arena, intended, files->items[i].key, "");
    map_sort(intended);
    return true;
}

bool git_dirty(struct git *git, const char *file, const char *folder, const char *top,
               struct output *names)
{
    struct git reader = with_index(git, file);
    if (git->folder)
        copy_shared_indexes(git, folder);
    reader.start = top;
    return git_run(&reader, LIST("diff-files", "--name-only", "-z", "--ignore-submodules=all"),
                   NULL, names) == 0;
}

bool git_tree(struct git *git, const char *commit, struct map *files)
{
    struct arena *arena = git->tools->arena;
    struct output output = {0};
    if (*commit && git_run(git, LIST("ls-tree", "-r", "-z", "--full-tree", commit), NULL, &output))
        return false;
    add_rows(arena, &output, files, NULL);
    for (struct pair *file = files->items; file && file < files->items + files->count; file++)
        file->value = arena_printf(arena, "%.6s%s 0", file->value, strrchr(file->value, ' '));
    return true;
}

const char *git_file_id(struct arena *arena, const char *value)
{
    const char *id = value ? strchr(value, ' ') : NULL;
    if (!id || text_after(value, "160000") || !text_ends(value, " 0") || strchr(value, '\n'))
        return NULL;
    return arena_copy(arena, id + 1, strcspn(id + 1, " "));
}
