#include "commands.h"

#include <fnmatch.h>
#include <string.h>

#include "helpers/buffer.h"
#include "helpers/path.h"

enum { DEPTH_MAX = 4, FOUND_MAX = 64 };

static const char *const shells[] = {"sh", "bash", "dash", "zsh", "ksh", "fish", NULL};
static const char *const interpreters[] = {"python*", "node", "nodejs", "bun", "deno",
                                           "tsx",     "ruby", "perl",   "php", "lua",
                                           "pwsh",    "uv",   NULL};
/* Each of these is followed by the command itself. */
static const char *const leads[] = {"if",   "then",    "else", "elif",  "do",   "while", "!",
                                    "exec", "command", "env",  "nohup", "time", "{",     NULL};

static bool is_one_of(const char *const *patterns, const char *word)
{
    for (; *patterns; patterns++)
        if (fnmatch(*patterns, path_name(word), 0) == 0)
            return true;
    return false;
}

static const char *after_home(const char *text)
{
    const char *rest = text_after(text, "${HOME}");
    if (!rest && (rest = text_after(text, "$HOME")) && *rest && !strchr("/\"", *rest))
        return NULL;
    return rest;
}

static void add(struct programs *found, struct strings *list, const char *word, bool may_be_name)
{
    const char *rest = text_after(word, "~/") ? word + 1 : after_home(word);
    if (rest)
        word = arena_printf(found->arena, "%s%s", found->home, rest);
    if (list->count < FOUND_MAX && *word && !strpbrk(word, "$`*") &&
        (*word == '/' || (may_be_name && !strchr(word, '/'))))
        strings_add(found->arena, list, word);
}

/* The script is the first word that is no option. Past an option that may take a value or hold the
 * code itself, nothing tells a script from data. */
static void find_script(struct programs *found, const char *const *words, bool is_shell)
{
    for (; *words; words++) {
        const char *word = *words;
        if (is_shell && word[0] == '-' && word[1] != '-' && text_ends(word, "c") && words[1]) {
            programs_in_script(found, words[1]);
            return;
        }
        bool is_switch = is_shell ? word[0] == '-' && !strpbrk(word + 1, "-soO")
                                  : list_has(LIST("run", "--script", "-u", "-B", "-I", "-q", "-A",
                                                  "--quiet", "--no-warnings", "--no-project"),
                                             word) ||
                                        (word[0] == '-' && strchr(word, '='));
        if (!is_switch) {
            add(found, &found->scripts, word, false);
            return;
        }
    }
}

void programs_in_words(struct programs *found, const char *const *words)
{
    while (*words && (is_one_of(leads, *words) || (**words != '/' && strchr(*words, '='))))
        words++;
    if (!*words)
        return;
    add(found, &found->programs, *words, true);
    if (is_one_of(shells, *words) || is_one_of(interpreters, *words))
        find_script(found, words + 1, is_one_of(shells, *words));
}

/* Leaves `text` after the word. */
static const char *next_word(struct arena *arena, const char **text)
{
    auto_buffer struct buffer word = {0};
    const char *at = *text;
    for (char quote = 0; *at && (quote || !strchr(" \t\r\n;&|()<>", *at)); at++) {
        if (quote ? *at == quote : *at == '"' || *at == '\'') {
            quote = quote ? '\0' : *at;
            continue;
        }
        at += *at == '\\' && quote != '\'' && at[1];
        buffer_add(&word, at, 1);
    }
    *text = at;
    return arena_strdup(arena, buffer_text(&word));
}

void programs_in_script(struct programs *found, const char *script)
{
    if (found->depth == DEPTH_MAX)
        return;
    found->depth++;
    struct strings words = {0};
    for (bool redirected = false;;) {
        script += strspn(script, " \t\r");
        script += *script == '#' ? strcspn(script, "\n") : 0;
        if (*script == '<' || *script == '>' || text_after(script, "&>")) {
            script += strspn(script, "<>&|");
            redirected = true;
        } else if (*script && !strchr("\n;&|()", *script)) {
            const char *word = next_word(found->arena, &script);
            if (!redirected)
                strings_add(found->arena, &words, word);
            redirected = false;
        } else {
            programs_in_words(found, strings_list(&words));
            words = (struct strings){0};
            if (!*script++)
                break;
        }
    }
    found->depth--;
}
