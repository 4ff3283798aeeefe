/* Finds tokens and passwords in git's settings. */
#include "git.h"

/* Shorter than any forge's tokens, and longer than most user names. */
enum { TOKEN_LENGTH = 20 };

static bool url_has_credential(const char *text, size_t token_length)
{
    for (const char *at = text; (at = strstr(at, "://")); at += 3) {
        const char *user = at + 3, *end = memrchr(user, '@', strcspn(user, "/ \t\n"));
        bool ssh = at - text >= 3 && text_after(at - 3, "ssh");
        if (end && (memchr(user, ':', (size_t)(end - user)) ||
                    (!ssh && (size_t)(end - user) >= token_length)))
            return true;
    }
    return false;
}

static bool text_has_credential(const char *text, size_t token_length)
{
    static const char *const signs[] = {"authorization:", "bearer ",
                                        "-token:", "token=", "password="};
    for (size_t i = 0; text && i < COUNT(signs); i++)
        if (strcasestr(text, signs[i]))
            return true;
    return text && url_has_credential(text, token_length);
}

bool credentials_in(const struct git_setting *setting, size_t token_length)
{
    return text_has_credential(setting->subsection, token_length) ||
           text_has_credential(setting->value, token_length);
}

void credentials_report(hutch *h, const char *path, const struct git_config *own)
{
    for (size_t i = 0; i < own->count; i++) {
        const struct git_setting *setting = &own->items[i];
        if (!list_has(LIST("remote", "submodule", "http", "url", "lfs"), setting->section) ||
            !credentials_in(setting, TOKEN_LENGTH))
            continue;
        hutch_say(h, HUTCH_NOTE,
                  "git: the sandbox can read a credential in %s (%s.%s%s); a credential helper "
                  "would keep it outside",
                  path, setting->section, setting->subsection ? "*." : "", setting->name);
        return;
    }
}
