#include "git_harmless.h"

#include <string.h>

#include "helpers/cleanup.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

enum value { ANY, URL, REMOTE_NAME, OF_REMOTE, WORD, WORK_TREE };

static const struct rule {
    const char *section;
    bool subsection;
    enum value value;
    const char *names; /* each between spaces */
} rules[] = {
    {"remote", true, URL, " url pushurl "},
    {"remote", true, OF_REMOTE,
     " fetch push tagopt prune promisor partialclonefilter gh-resolved "},
    {"remote", false, REMOTE_NAME, " pushdefault "},
    {"branch", true, REMOTE_NAME, " remote pushremote "},
    {"branch", true, ANY, " merge rebase description gh-merge-base vscode-merge-base "},
    {"submodule", true, URL, " url "},
    {"submodule", true, WORD, " update "},
    {"submodule", true, ANY, " active branch "},
    {"submodule", false, ANY, " active recurse "},
    {"user", false, ANY, " name email "},
    {"core", false, WORK_TREE, " worktree "},
    {"core", false, ANY,
     " repositoryformatversion filemode bare logallrefupdates ignorecase symlinks "
     "precomposeunicode autocrlf eol quotepath sparsecheckout sparsecheckoutcone "},
    {"extensions", false, ANY, " objectformat worktreeconfig relativeworktrees "},
    {"extensions", false, WORD, " refstorage "},
    {"index", false, ANY, " sparse "},
    {"init", false, ANY, " defaultbranch "},
    {"fetch", false, ANY, " prune "},
    {"pull", false, ANY, " rebase ff "},
    {"push", false, ANY, " default autosetupremote "},
    {"merge", false, ANY, " conflictstyle ff "},
    {"rerere", false, ANY, " enabled "},
    {"lfs", false, ANY, " repositoryformatversion "},
};

static const struct rule *rule_for(const struct git_setting *setting)
{
    for (const struct rule *rule = rules; rule < rules + COUNT(rules); rule++) {
        if (!text_equal(rule->section, setting->section) ||
            rule->subsection != (setting->subsection != NULL))
            continue;
        for (const char *at = rule->names; (at = strstr(at, setting->name)); at++)
            if (at[-1] == ' ' && at[strlen(setting->name)] == ' ')
                return rule;
    }
    return NULL;
}

/* ssh takes a leading dash for an option, and puts the user and the host into shell commands. */
static bool is_plain_authority(const char *text, size_t length, const char *allowed)
{
    return length > 0 && strspn(text, allowed) >= length && text[0] != '-' &&
           !memmem(text, length, "@-", 2) && !memmem(text, length, "[-", 2);
}

/* A path would be a repository whose hooks a push runs, and "NAME::" a helper program. */
static bool is_ordinary_url(const char *url)
{
    for (const char *at = url; *at; at++)
        if ((unsigned char)*at < ' ' || *at == 0x7f)
            return false;
    const char *mark = strstr(url, "://");
    if (!mark) {
        size_t length = strcspn(url, ":");
        return url[length] == ':' && !strchr(":-", url[length + 1]) &&
               is_plain_authority(url, length, ALPHANUMERIC "._-@");
    }
    const char *authority = mark + 3;
    size_t length = strcspn(authority, "/");
    if (text_after(url, "https://") || text_after(url, "http://"))
        return is_plain_authority(authority, length, ALPHANUMERIC "._-@:[]%~") &&
               !strcasestr(url, "%0a") && !strcasestr(url, "%0d");
    return (text_after(url, "ssh://") || text_after(url, "git://")) &&
           is_plain_authority(authority, length, ALPHANUMERIC "._-@:[]");
}

/* One that the user gave may move, as it does in `git remote rename`. */
static bool is_harmless_url(const char *url, const struct edition *edition)
{
    if (!url || is_ordinary_url(url))
        return url != NULL;
    for (size_t i = 0; i < edition->before.count; i++) {
        const struct git_setting *old = edition->before.sorted[i];
        if (text_equal(old->value, url) && text_equal(old->section, "remote") &&
            text_equal(old->name, "url"))
            return true;
    }
    return false;
}

/* Git takes the name of a remote that has no URL for a path. */
static bool is_remote(const char *name, const struct edition *edition)
{
    enum { URLS_MAX = 16 };
    auto_arena struct arena scratch = {0};
    const char *key = arena_printf(&scratch, "remote.%s.url", name);
    struct table urls = table_find(edition->after, key);
    if (name[0] == '-' || urls.count == 0 || urls.count > URLS_MAX)
        return false;
    if (table_find(edition->before, key).count > 0)
        return true;
    for (size_t i = 0; i < urls.count; i++)
        if (!is_harmless_url(urls.sorted[i]->value, edition))
            return false;
    return true;
}

bool harmless_key(const struct git_setting *setting)
{
    return rule_for(setting) != NULL;
}

bool harmless_value(const struct git_setting *setting, const struct edition *edition)
{
    const struct rule *rule = rule_for(setting);
    const char *value = setting->value;
    if (!rule || !value)
        return rule && rule->value == ANY;
    switch (rule->value) {
    case URL:
        return setting->subsection[0] != '-' && is_harmless_url(value, edition);
    case REMOTE_NAME:
        return text_equal(value, ".") || is_ordinary_url(value) || is_remote(value, edition);
    case OF_REMOTE:
        return is_remote(setting->subsection, edition);
    case WORD:
        return value[strspn(value, ALPHANUMERIC)] == '\0';
    case WORK_TREE:
        return text_equal(value, edition->work_tree);
    default:
        return true;
    }
}

static bool is_command_alias(const char *value)
{
    value += strspn(value, " \t");
    for (const char *const *word = LIST(" -x", " -O", " --exec", " --ext", " --up", " --rec",
                                        " --open", " run ", "foreach", "filter", "config");
         *word; word++)
        if (strstr(value, *word))
            return true;
    return *value == '!' || *value == '-';
}

bool runs_program(const struct git_setting *setting)
{
    const char *value = setting->value ? setting->value : "true", *name = setting->name;
    if (text_equal(setting->section, "alias"))
        return is_command_alias(value);
    if (list_has(LIST("true", "false", ""), value))
        return false;
    for (const char *const *end = LIST("command", "cmd", "program", "editor", "pager", "helper",
                                       "path", "pack", "hook", "insteadof");
         *end; end++)
        if (text_ends(name, *end))
            return true;
    return *value == '!' || text_after(value, "ext::") ||
           list_has(LIST("pager", "protocol"), setting->section) ||
           list_has(LIST("fsmonitor", "askpass", "gitproxy", "worktree", "templatedir", "driver",
                         "textconv", "external", "clean", "smudge", "process", "difffilter", "vcs",
                         "tunnel", "smtpserver", "httpd", "browser"),
                    name);
}
