#include "signer.h"

#include "protocol.h"

/* Long enough to type a passphrase or to touch a token. */
enum { SIGN_SECONDS = 60 };

/* The terminal's keys go to the sandbox, so a passphrase must not be asked for there. */
static const char *const no_terminal[] = {"GPG_TTY", "SSH_ASKPASS_REQUIRE=force", NULL};

static bool run_program(hutch *h, struct arena *arena, const char *const *argv, const char *input,
                        const char **text)
{
    const char *errors = "";
    struct hutch_program program = {argv, no_terminal, input, SIGN_SECONDS};
    int32_t status = hutch_run(h, &program, text, &errors);
    if (status == 0)
        return true;
    const char *why = status < 0 ? strerror(-status) : "it gave no reason";
    struct strings lines = text_split(arena, errors, "\r\n");
    for (size_t i = 0; status > 0 && i < lines.count; i++)
        if (!text_after(lines.items[i], "[GNUPG:]") && !text_after(lines.items[i], "Signing "))
            why = lines.items[i];
    *text = arena_printf(arena, "%s failed (%.500s); if the key is locked, unlock it outside hutch",
                         path_name(argv[0]), why);
    return false;
}

/* Programs that replace ssh-keygen, such as a password manager's, take files only. */
static bool sign_files(hutch *h, struct arena *arena, const struct key *key, const char *folder,
                       const char *object, const char **text)
{
    const char *file = path_join(arena, folder, "object");
    const char *key_file = key->literal ? path_join(arena, folder, "key") : key->name;
    int result = file_replace(file, object, strlen(object), 0600);
    if (result == 0 && key->literal)
        result = file_replace(key_file, key->literal, strlen(key->literal), 0600);
    const char *const *argv = LIST(key->program, "-Y", "sign", "-n", "git", "-f", key_file, file);
    if (result == 0 && !run_program(h, arena, argv, NULL, text))
        return false;
    char *signature = NULL;
    if (result == 0)
        result = file_read(arena, path_join(arena, folder, "object.sig"), 0, SIGN_ANSWER_MAX - 1,
                           &signature, NULL);
    *text = result == 0 ? signature : arena_printf(arena, "%s: %s", folder, strerror(-result));
    return result == 0;
}

bool signer_run(hutch *h, struct arena *arena, const struct key *key, const char *scratch,
                const char *object, const char **text)
{
    if (!text_equal(key->format, "ssh"))
        return run_program(h, arena, LIST(key->program, "--status-fd=2", "-bsau", key->name),
                           object, text);
    char *folder = path_join(arena, scratch, "XXXXXX");
    if (folder_make(scratch) < 0 || !mkdtemp(folder)) {
        *text = arena_printf(arena, "make %s: %s", folder, strerror(errno));
        return false;
    }
    bool done = sign_files(h, arena, key, folder, object, text);
    for (const char *const *name = LIST("object", "object.sig", "key"); *name; name++)
        unlink(path_join(arena, folder, *name));
    rmdir(folder);
    return done;
}
