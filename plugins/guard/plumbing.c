#include "plumbing.h"

#include "files.h"

/* A repository can make git wait or print without end. Past either limit, all commands fail. */
enum { SPENT_SECONDS_MAX = 30, SPENT_BYTES_MAX = 256 << 20 };

static const char *run(const struct scope *scope, const struct git_repository *git,
                       const char *const *words, const char *const *paths, const char *input)
{
    struct spent *spent = scope->git_spent;
    if (spent->nanoseconds / 1000000000 >= SPENT_SECONDS_MAX || spent->bytes > SPENT_BYTES_MAX)
        return NULL;
    auto_arena struct arena arena = {0};
    /* Such commands start a program only to ask a file monitor, or to fetch a missing object. */
    const char *const *start = LIST(
        "git", "--no-pager", "--no-replace-objects", "--literal-pathspecs", "--no-optional-locks",
        "-c", "core.fsmonitor=", "-c", "core.hooksPath=/dev/null", "-c", "core.quotePath=false",
        "-c", "core.bare=false", "-C", git->top, "--git-dir", git->folder, "--work-tree", git->top);
    const char *const *parts[] = {start, words, paths};
    struct strings argv = {0};
    for (size_t i = 0; i < COUNT(parts); i++)
        for (const char *const *word = parts[i]; word && *word; word++)
            strings_add(&arena, &argv, *word);
    struct hutch_program program = {
        .argv = argv.items,
        .env = LIST("GIT_ALLOW_PROTOCOL=none", "GIT_NO_LAZY_FETCH=1", "GIT_CONFIG_NOSYSTEM=1",
                    "GIT_CONFIG_GLOBAL=/dev/null", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                    "GIT_OBJECT_DIRECTORY", "GIT_NAMESPACE", "GIT_EXTERNAL_DIFF",
                    "GIT_GLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_NOGLOB_PATHSPECS"),
        .input = input,
    };
    const char *output = NULL, *errors = NULL;
    uint64_t began = clock_now(CLOCK_MONOTONIC);
    int32_t status = hutch_run(scope->h, &program, &output, &errors);
    spent->nanoseconds += clock_now(CLOCK_MONOTONIC) - began;
    spent->bytes += output ? strlen(output) : 0;
    return status == 0 ? output : NULL;
}

const char *const *git_lines(const struct scope *scope, const struct git_repository *git,
                             const char *const *words, const char *const *paths, const char *input)
{
    const char *output = run(scope, git, words, paths, input);
    struct strings lines = text_split(hutch_arena(scope->h), output, "\n");
    return output ? strings_list(&lines) : NULL;
}

const char *git_blob(const struct scope *scope, const struct git_repository *git,
                     const char *object)
{
    return run(scope, git, LIST("cat-file", "blob", object), NULL, NULL);
}

const char *git_unquote(struct arena *arena, const char *text)
{
    static const char letters[] = "abtnvfr";
    if (*text != '"')
        return text;
    char *path = arena_strdup(arena, text), *out = path;
    for (text++; *text && *text != '"'; text++) {
        const char *letter = text[1] ? strchr(letters, text[1]) : NULL;
        if (*text != '\\' || !text[1]) {
            *out++ = *text;
        } else if (strspn(text + 1, "01234567") >= 3) {
            *out++ = (char)((text[1] - '0') << 6 | (text[2] - '0') << 3 | (text[3] - '0'));
            text += 3;
        } else {
            *out++ = (char)(letter ? '\a' + (letter - letters) : text[1]);
            text++;
        }
    }
    *out = '\0';
    return path;
}
