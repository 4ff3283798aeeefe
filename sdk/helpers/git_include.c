#include "helpers/git_include.h"

#include <ctype.h>
#include <limits.h>

#include "helpers/glob.h"
#include "helpers/sdk.h"

/* Git's own limit of depth, and one on includes that fan out. */
enum { DEPTH_MAX = 10, FILES_MAX = 200 };

static const char *lower_case(struct arena *arena, const char *text)
{
    char *copy = arena_strdup(arena, text);
    for (char *at = copy; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return copy;
}

/* A pattern that ends with a slash matches all below. */
static bool matches(struct arena *arena, const char *pattern, const char *text)
{
    return glob_match(text_ends(pattern, "/") ? arena_printf(arena, "%s*/**", pattern) : pattern,
                      text);
}

static bool in_folder(const struct git_loader *loader, const char *file, const char *pattern,
                      bool any_case)
{
    struct arena *arena = loader->arena;
    const char *folder = loader->repository->folder;
    if (text_after(pattern, "~/"))
        pattern = path_join(arena, loader->home, pattern + 2);
    else if (text_after(pattern, "./"))
        pattern = path_join(arena, path_parent(arena, path_real(arena, file)), pattern + 2);
    else if (pattern[0] != '/')
        pattern = path_join(arena, "**", pattern);
    /* Git also tries the path as the shell spelt it, so a pattern may lead through links. */
    const char *real = pattern[0] == '/' ? path_real(arena, pattern) : pattern;
    if (text_ends(pattern, "/") && !text_ends(real, "/"))
        real = arena_printf(arena, "%s/", real);
    if (any_case)
        return matches(arena, lower_case(arena, real), lower_case(arena, folder));
    return matches(arena, real, folder);
}

static bool on_branch(const struct git_loader *loader, const char *pattern)
{
    struct arena *arena = loader->arena;
    const char *path = path_join(arena, loader->repository->folder, "HEAD");
    char *head = NULL;
    if (file_read(arena, path, 0, PATH_MAX, &head, NULL) < 0)
        return false;
    const char *branch = text_after(text_trim(arena, head), "ref: refs/heads/");
    return branch && matches(arena, pattern, branch);
}

static bool has_remote(const struct git_loader *loader, const char *pattern)
{
    auto_arena struct arena scratch = {0};
    struct git_config config = {0};
    git_config_read(&scratch, path_join(&scratch, loader->repository->common, "config"), &config);
    for (size_t i = 0; i < config.count; i++) {
        const struct git_setting *setting = &config.items[i];
        if (text_equal(setting->section, "remote") && text_equal(setting->name, "url") &&
            setting->value && glob_match(pattern, setting->value))
            return true;
    }
    return false;
}

static bool holds(const struct git_loader *loader, const char *file, const char *condition)
{
    if (!condition || !loader->repository)
        return false;
    const char *pattern = text_after(condition, "gitdir:");
    if (pattern)
        return in_folder(loader, file, pattern, false);
    pattern = text_after(condition, "gitdir/i:");
    if (pattern)
        return in_folder(loader, file, pattern, true);
    pattern = text_after(condition, "onbranch:");
    if (pattern)
        return loader->every_branch || on_branch(loader, pattern);
    pattern = text_after(condition, "hasconfig:remote.*.url:");
    return pattern && has_remote(loader, pattern);
}

/* ".." is left for the kernel, as the including file's folder may be a link. */
static const char *included_path(const struct git_loader *loader, const char *file,
                                 const char *value)
{
    if (text_after(value, "~/"))
        return path_join(loader->arena, loader->home, value + 2);
    if (value[0] == '/')
        return value;
    return path_join(loader->arena, path_parent(loader->arena, file), value);
}

static void load(struct git_loader *loader, const char *path, unsigned depth)
{
    struct git_config own = {0};
    int result = -ELOOP;
    if (depth <= DEPTH_MAX && loader->files.count < FILES_MAX) {
        strings_add(loader->arena, &loader->files, path);
        result = git_config_read(loader->arena, path, &own);
    }
    if (result == 0 && loader->config.count + own.count > GIT_SETTINGS_MAX)
        result = -EFBIG;
    bool absent = result == -ENOENT || result == -ENOTDIR || text_equal(path, "/dev/null");
    if (result < 0 && !absent && !loader->broken)
        loader->broken = path;

    for (size_t i = 0; result == 0 && i < own.count; i++) {
        const struct git_setting *setting = &own.items[i];
        bool conditional = text_equal(setting->section, "includeif");
        if (!conditional && !text_equal(setting->section, "include"))
            *ARENA_PUSH(loader->arena, loader->config.items, loader->config.count) = *setting;
        else if (text_equal(setting->name, "path") && setting->value &&
                 (conditional ? holds(loader, path, setting->subsection) : !setting->subsection))
            load(loader, included_path(loader, path, setting->value), depth + 1);
    }
}

void git_load(struct git_loader *loader, const char *path)
{
    load(loader, path, 0);
}

char *git_user_path(struct arena *arena, const char *home, const char *name)
{
    const char *folder = hutch_getenv("XDG_CONFIG_HOME");
    if (folder && folder[0] == '/')
        return arena_printf(arena, "%s/git/%s", folder, name);
    return arena_printf(arena, "%s/.config/git/%s", home, name);
}

void git_load_user(struct git_loader *loader)
{
    const char *chosen = hutch_getenv("GIT_CONFIG_GLOBAL");
    if (chosen) {
        git_load(loader, chosen);
        return;
    }
    git_load(loader, git_user_path(loader->arena, loader->home, "config"));
    git_load(loader, path_join(loader->arena, loader->home, ".gitconfig"));
}
