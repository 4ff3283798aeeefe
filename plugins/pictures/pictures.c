/* Shows the user's pictures folder, read-only. */
#include "helpers/login.h"

/* xdg-user-dirs writes NAME="$HOME/path" or NAME="/path", with the shell's escapes. */
static char *setting_path(hutch *h, const char *value)
{
    auto_buffer struct buffer path = {0};
    bool quoted = *value == '"';
    value += quoted;
    if (text_after(value, "$HOME")) {
        buffer_add_text(&path, "~");
        value += strlen("$HOME");
    }
    for (; *value && !strchr(quoted ? "\"" : " \t", *value); value++) {
        value += value[0] == '\\' && value[1];
        buffer_add(&path, value, 1);
    }
    return path_expand(hutch_arena(h), buffer_text(&path), hutch_fact(h, "home"),
                       hutch_fact(h, "home"));
}

static char *pictures_folder(hutch *h, const char *settings)
{
    struct arena *arena = hutch_arena(h);
    struct strings lines = text_split(arena, settings, "\r\n");
    char *folder = hutch_env_path(h, "XDG_PICTURES_DIR", "~/Pictures");
    for (size_t i = 0; i < lines.count; i++) {
        const char *value = text_after(text_trim(arena, lines.items[i]), "XDG_PICTURES_DIR=");
        if (value)
            folder = setting_path(h, value);
    }
    return folder;
}

static int32_t plan(hutch *h)
{
    const char *config = hutch_env_path(h, "XDG_CONFIG_HOME", "~/.config"), *settings = NULL;
    const char *problem =
        hutch_read_settings(h, path_join(hutch_arena(h), config, "user-dirs.dirs"), &settings);
    if (problem)
        return hutch_missing(h, "pictures", "%s", problem);
    const char *folder = pictures_folder(h, settings);
    if (!path_is_folder(folder))
        return hutch_missing(h, "pictures", "there is no folder %s; show another with --map",
                             folder);
    /* xdg-user-dirs points a folder that the user removed at the home folder. */
    if (path_within(hutch_fact(h, "home"), path_real(hutch_arena(h), folder)))
        return hutch_missing(h, "pictures",
                             "XDG_PICTURES_DIR is %s, which holds all of your home folder; show "
                             "a smaller one with --map",
                             folder);
    if (text_equal(folder, hutch_fact(h, "project")))
        return 0;
    return hutch_bind(h, folder, NULL, 0);
}

HUTCH_PLUGIN(.plan = plan)
