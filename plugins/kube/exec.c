#include "exec.h"

/* A command with a slash is relative to its kubeconfig; another is found on PATH. */
static const char *command_of(hutch *h, const struct context *context)
{
    const char *command = field(context->exec, "command");
    if (command && *command != '/' && strchr(command, '/'))
        return path_join(hutch_arena(h), context->exec_folder, command);
    return command;
}

const char *exec_check(hutch *h, const struct context *context)
{
    const char *command = command_of(h, context);
    if (!command || !field(context->exec, "apiVersion"))
        return hutch_format(h, "the exec of the user \"%s\" needs a command and an apiVersion",
                            context->user_name);
    if ((*command == '/' && hutch_is_untrusted(h, command)) || !hutch_which(h, command))
        return hutch_format(h, "the context \"%s\" needs %s; install it outside the project",
                            context->name, command);
    return NULL;
}

static const char *request_variable(hutch *h, const struct context *context)
{
    auto_buffer struct buffer out = {0};
    buffer_add_text(&out, "KUBERNETES_EXEC_INFO={\"kind\":\"ExecCredential\",\"apiVersion\":");
    buffer_add_json(&out, field(context->exec, "apiVersion"));
    buffer_add_text(&out, ",\"spec\":{\"interactive\":false");
    if (field_true(context->exec, "provideClusterInfo")) {
        struct json cluster = *context->cluster, config;
        if (context->exec_config) {
            config = *context->exec_config;
            config.key = "config";
            config.next = cluster.first;
            cluster.first = &config;
        }
        buffer_add_text(&out, ",\"cluster\":");
        json_write(&out, &cluster, 0);
    }
    return hutch_format(h, "%s}}", out.bytes);
}

struct hutch_program exec_program(hutch *h, const struct context *context)
{
    struct arena *arena = hutch_arena(h);
    struct strings argv = {0}, env = {0};
    strings_add(arena, &argv, command_of(h, context));
    JSON_EACH (argument, json_get(context->exec, "args"))
        strings_add(arena, &argv, argument->text ? argument->text : "");
    JSON_EACH (variable, json_get(context->exec, "env")) {
        const char *name = field(variable, "name"), *value = field(variable, "value");
        if (name)
            strings_add(arena, &env, hutch_format(h, "%s=%s", name, value ? value : ""));
    }
    strings_add(arena, &env, request_variable(h, context));
    return (struct hutch_program){.argv = argv.items, .env = env.items};
}
