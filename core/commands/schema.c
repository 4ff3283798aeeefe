/* The JSON Schema of a user's or a project's policy. */
#include "commands/commands.h"

#define TEXT "{\"type\":[\"string\",\"number\"]}"

static const char *const shapes[] = {
    [OPTION_SWITCH] = "\"type\":\"boolean\"",
    [OPTION_VALUE] = "\"type\":[\"string\",\"number\"]",
    [OPTION_LIST] = "\"type\":[\"array\",\"string\",\"number\",\"object\"],\"items\":" TEXT
                    ",\"additionalProperties\":" TEXT,
    [OPTION_OPTIONAL] = "\"type\":[\"boolean\",\"string\",\"number\"]",
};

static void write_properties(struct buffer *out, const struct settings *settings)
{
    const char *separator = "";
    for (size_t i = 0; i < settings->count; i++) {
        const struct option *option = &settings->all[i]->option;
        if (option->flags & ONLY_TYPED)
            continue;
        buffer_printf(out, "%s\n\"%s\":{%s,\"description\":%s}", separator, option->name,
                      shapes[option->type], quoted(settings->arena, option->help));
        separator = ",";
    }
}

void schema_write(struct buffer *out, const struct settings *settings)
{
    buffer_add_text(out, "{\"$schema\":\"http://json-schema.org/draft-07/schema#\","
                         "\"title\":\"hutch policy\",\"type\":\"object\","
                         "\"allowComments\":true,\"allowTrailingCommas\":true,"
                         "\"additionalProperties\":false,\"properties\":{");
    write_properties(out, settings);
    buffer_add_text(out, ",\n\"$schema\":{\"type\":\"string\"},\"version\":{\"const\":1},"
                         "\n\"commands\":{\"type\":\"object\",\"additionalProperties\":{"
                         "\"type\":\"object\",\"additionalProperties\":false,\"properties\":{");
    write_properties(out, settings);
    buffer_add_text(out, "}}}}}\n");
}
