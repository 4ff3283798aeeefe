/* --init: a starter policy for the project. */
#include <fcntl.h>
#include <string.h>

#include "commands/commands.h"
#include "helpers/cleanup.h"
#include "helpers/file.h"

static const char starter[] =
    "// hutch's policy for this project. A key is the name of an option: see hutch --help.\n"
    "{\n"
    "  \"version\": 1,\n"
    "\n"
    "  // These only tighten, so they hold for everyone at once.\n"
    "  // \"mask\": [\".env\", \"**/*.pem\"],\n"
    "  // \"deny-path\": [\"secrets\"],\n"
    "  // \"deny-host\": [\"uploads.example.com\"],\n"
    "\n"
    "  // These grant, so each user must first accept the file with `hutch trust`.\n"
    "  // \"allow-host\": [\"docs.example.com\"],\n"
    "  // \"map\": [\"../shared-library\"],\n"
    "  // \"env\": [\"NODE_ENV=development\"],\n"
    "}\n";

int command_init(const struct settings *settings, const struct arguments *arguments)
{
    if (arguments->words.count || settings_on(settings, "dry-run"))
        return fail("--init only writes " PROJECT_POLICY "; give it alone");
    auto_close int file = open(PROJECT_POLICY, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file < 0 && errno == EEXIST)
        return fail(PROJECT_POLICY " exists, and is left as it is");
    int result = file < 0 ? -errno : file_write_all(file, starter, strlen(starter));
    if (result < 0 && file >= 0)
        unlink(PROJECT_POLICY);
    if (result < 0)
        return fail_with(-result, "write " PROJECT_POLICY);
    say("wrote " PROJECT_POLICY);
    return 0;
}
