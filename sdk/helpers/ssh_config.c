#include "helpers/ssh_config.h"

#include <ctype.h>
#include <glob.h>
#include <sys/stat.h>

#include "helpers/login.h"

enum { FILES_MAX = 256 };

static const char *take_argument(const char *at, struct buffer *word)
{
    for (char quote = 0; *at && (quote || !strchr(" \t", *at)); at++) {
        if (at[0] == '\\' && at[1] && strchr(quote ? "\"'\\" : "\"'\\ ", at[1]))
            buffer_add(word, ++at, 1);
        else if (quote ? *at == quote : *at == '"' || *at == '\'')
            quote = quote ? 0 : *at;
        else
            buffer_add(word, at, 1);
    }
    return at;
}

struct strings ssh_config_words(struct arena *arena, const char *line)
{
    struct strings words = {0};
    const char *at = line + strspn(line, " \t");
    size_t size = strcspn(at, " \t=");
    if (size == 0 || *at == '#')
        return words;
    char *keyword = arena_copy(arena, at, size);
    for (char *letter = keyword; *letter; letter++)
        *letter = tolower((unsigned char)*letter);
    strings_add(arena, &words, keyword);

    at += size;
    for (at += strspn(at, " \t="); *at && *at != '#'; at += strspn(at, " \t")) {
        auto_buffer struct buffer word = {0};
        at = take_argument(at, &word);
        strings_add(arena, &words, arena_strdup(arena, buffer_text(&word)));
    }
    return words;
}

/* At any depth, a relative name starts beside the first file. */
static void include(hutch *h, const char *pattern, struct ssh_config *config)
{
    struct arena *arena = hutch_arena(h);
    const char *base = path_parent(arena, config->files[0].path);
    __attribute__((cleanup(globfree))) glob_t found = {0};
    const char *path = path_expand(arena, pattern, config->home, base);
    if (glob(path, 0, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++)
        ssh_config_load(h, arena_strdup(arena, found.gl_pathv[i]), config);
}

void ssh_config_load(hutch *h, const char *path, struct ssh_config *config)
{
    struct arena *arena = hutch_arena(h);
    for (size_t i = 0; i < config->file_count; i++)
        if (text_equal(config->files[i].path, path))
            return;
    if (hutch_is_untrusted(h, path)) {
        config->untrusted = path;
        return;
    }
    const char *text = config->file_count < FILES_MAX ? hutch_read(h, path) : NULL;
    if (!text)
        return;
    *ARENA_PUSH(arena, config->files, config->file_count) = (struct ssh_config_file){path, text};

    struct strings lines = text_split(arena, text, "\r\n");
    for (size_t i = 0; i < lines.count; i++) {
        struct strings words = ssh_config_words(arena, lines.items[i]);
        for (size_t at = 1; at < words.count; at++) {
            struct ssh_setting setting = {words.items[0], words.items[at]};
            *ARENA_PUSH(arena, config->settings, config->setting_count) = setting;
            if (text_equal(setting.keyword, "include"))
                include(h, setting.value, config);
        }
    }
}

void hutch_show_copy(hutch *h, const char *path, const char *text, uint32_t flags)
{
    const char *real = path_real(hutch_arena(h), path);
    for (uint32_t kind = HUTCH_MASK; kind <= HUTCH_DENY; kind++)
        for (const char *const *guarded = hutch_guarded(h, kind); *guarded; guarded++)
            if (path_within(real, *guarded) || path_within(path, *guarded))
                return;
    hutch_text_file(h, path, text, flags);
}

void hutch_mend_ssh_includes(hutch *h)
{
    struct ssh_config config = {.home = hutch_fact(h, "home")};
    if (getuid() != 0)
        ssh_config_load(h, "/etc/ssh/ssh_config", &config);
    /* ssh does not check the owner of the first file. */
    for (size_t i = 1; i < config.file_count; i++) {
        const char *real = path_real(hutch_arena(h), config.files[i].path);
        struct stat status;
        if (stat(real, &status) == 0 && status.st_uid == 0 &&
            hutch_access(h, real) == HUTCH_READABLE)
            hutch_show_copy(h, real, config.files[i].text, 0);
    }
}
