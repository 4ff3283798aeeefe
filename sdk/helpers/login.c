#include "helpers/login.h"

enum { SETTINGS_MAX = 16 * 1024 * 1024, FETCH_SECONDS = 120, COMPLAINT_MAX = 400 };

bool hutch_is_untrusted(hutch *h, const char *path)
{
    return hutch_steered(h, path);
}

const char *hutch_read_settings(hutch *h, const char *path, const char **text)
{
    *text = NULL;
    if (!path_exists(path) && (errno == ENOENT || errno == ENOTDIR))
        return NULL;
    if (hutch_is_untrusted(h, path))
        return hutch_format(
            h, "the sandbox can change %s; move it out of the project and of writable maps", path);
    char *bytes = NULL;
    size_t size = 0;
    int result = file_read(hutch_arena(h), path, 0, SETTINGS_MAX, &bytes, &size);
    if (result == -EINVAL && text_equal(path, "/dev/null"))
        return NULL;
    if (result < 0)
        return hutch_format(h, "read %s: %s", path,
                            result == -EINVAL ? "not a regular file" : strerror(-result));
    if (strlen(bytes) != size)
        return hutch_format(h, "%s: UTF-16 or binary data; save the file as UTF-8", path);
    *text = text_after(bytes, "\xef\xbb\xbf") ? bytes + 3 : bytes;
    return NULL;
}

const char *hutch_read_ini(hutch *h, const char *path, struct ini *ini)
{
    const char *text = NULL, *problem = hutch_read_settings(h, path, &text);
    unsigned line = text ? ini_parse(hutch_arena(h), text, ini) : 0;
    if (line > 0)
        return hutch_format(h, "%s:%u: expected [SECTION], or KEY = VALUE below one", path, line);
    return problem;
}

void hutch_share_file(hutch *h, const char *path)
{
    if (path && !hutch_is_untrusted(h, path) && hutch_access(h, path) == HUTCH_HIDDEN &&
        !path_is_folder(path))
        hutch_bind(h, path, NULL, HUTCH_OPTIONAL);
}

void hutch_allow_server(hutch *h, const char *rule, uint32_t flags)
{
    if (hutch_allow_host(h, rule, flags | HUTCH_PRIVATE | HUTCH_OPTIONAL) < 0)
        hutch_allow_host(h, rule, flags);
}

/* The program's last words, on one line. Its standard output may hold a secret and is not shown. */
static const char *complaint(hutch *h, const char *errors)
{
    struct strings words = text_split(hutch_arena(h), errors, " \t\r\n");
    const char *line = text_join(hutch_arena(h), words.items, " ");
    size_t length = strlen(line);
    if (length > COMPLAINT_MAX)
        return hutch_format(h, ": ...%s", line + length - COMPLAINT_MAX);
    return length ? hutch_format(h, ": %s", line) : "";
}

const char *const *hutch_login_env(hutch *h, const char *const *env)
{
    /* gcloud also asks in order to name its environment, unless it is given a name. */
    static const char *const changes[] = {
        "AWS_EC2_METADATA_DISABLED=true",     "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI", "CLOUDSDK_CORE_CHECK_GCE_METADATA=false",
        "CLOUDSDK_METRICS_ENVIRONMENT=hutch", "NO_GCE_CHECK=true",
    };
    struct strings all = {0};
    for (; env && *env; env++)
        strings_add(hutch_arena(h), &all, *env);
    for (size_t i = 0; i < COUNT(changes); i++)
        strings_add(hutch_arena(h), &all, changes[i]);
    return all.items;
}

const char *hutch_fetch_login(hutch *h, struct hutch_program program, struct json **reply)
{
    const char *name = program.argv[0], *output = NULL, *errors = NULL;
    program.env = hutch_login_env(h, program.env);
    program.seconds = FETCH_SECONDS;
    int32_t status = hutch_run(h, &program, &output, &errors);
    if (status == -ENOENT)
        return hutch_format(h, "%s was not found outside the project; install it", name);
    if (status < 0)
        return hutch_format(h, "run %s: %s", name, strerror(-status));
    if (status > 0)
        return hutch_format(h, "%s failed with status %d%s", name, status, complaint(h, errors));
    struct json_error error = {0};
    struct json *root = json_parse(hutch_arena(h), output, strlen(output), &error);
    if (!root || root->type != JSON_OBJECT)
        return hutch_format(h, "%s did not print a JSON object", name);
    *reply = root;
    return NULL;
}
