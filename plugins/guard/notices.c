/* Lists the changed files that run on the host only after a person's act. */
#include "guard.h"

enum { NAMES_MAX = 500, SHOWN_MAX = 12 };

static const char *const names[] = {".envrc",
                                    ".vscode",
                                    ".idea",
                                    ".devcontainer",
                                    ".github/workflows",
                                    ".github/actions",
                                    ".gitlab-ci.yml",
                                    ".circleci",
                                    "Jenkinsfile",
                                    ".pre-commit-config.yaml",
                                    "lefthook.yml",
                                    "mise.toml",
                                    ".mise.toml",
                                    ".git/rebase-merge/git-rebase-todo"};

static void add(struct guard *guard, const char *path, const struct stat *status)
{
    if (is_fresh(guard, status) && guard->noticed.count < NAMES_MAX &&
        !list_has(strings_list(&guard->noticed), path) && is_unguarded(guard, path))
        strings_add(guard->arena, &guard->noticed, arena_strdup(guard->arena, path));
}

void notices_add(struct guard *guard, const char *path)
{
    auto_arena struct arena scratch = {0};
    struct strings pending = {0};
    strings_add(&scratch, &pending, path);
    for (size_t i = 0; i < pending.count && i < NAMES_MAX; i++) {
        const char *at = pending.items[i];
        struct strings inside = {0};
        struct stat status;
        if (lstat(at, &status) < 0)
            continue;
        if (!S_ISDIR(status.st_mode) || folder_list(&scratch, at, &inside) < 0 ||
            pending.count + inside.count > NAMES_MAX) {
            add(guard, at, &status);
            continue;
        }
        for (size_t j = 0; j < inside.count; j++)
            strings_add(&scratch, &pending, path_join(&scratch, at, inside.items[j]));
    }
}

void notices_report(struct guard *guard)
{
    for (size_t i = 0; i < COUNT(names); i++)
        notices_add(guard, path_join(guard->arena, guard->project, names[i]));
    auto_buffer struct buffer list = {0};
    for (size_t i = 0; i < guard->noticed.count; i++) {
        emit(guard, guard->noticed.items[i], "changed", NULL);
        if (i < SHOWN_MAX)
            buffer_printf(&list, i > 0 ? ", %s" : "%s", shown(guard, guard->noticed.items[i]));
    }
    if (guard->noticed.count > SHOWN_MAX)
        buffer_printf(&list, " and %zu more", guard->noticed.count - SHOWN_MAX);
    if (list.size > 0)
        hutch_say(guard->h, HUTCH_NOTE,
                  "guard: read these changed files before a tool runs them: %s",
                  buffer_text(&list));
}
