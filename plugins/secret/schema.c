#include "schema.h"

#include "helpers/text.h"

static const char *const texts[] = {"name",
                                    "variable",
                                    "file",
                                    "copy",
                                    "value",
                                    "input",
                                    "access",
                                    "refresh",
                                    "id",
                                    "expires",
                                    "refreshed",
                                    "key-id",
                                    "session",
                                    "user",
                                    "user-from",
                                    "certificate",
                                    "certificate-key",
                                    "token-url",
                                    "upgrade",
                                    "placeholder",
                                    "refresh-placeholder",
                                    "key-id-placeholder",
                                    "authority",
                                    "server-name",
                                    "missing",
                                    NULL};
static const char *const lists[] = {"hosts",      "headers",     "parameters",     "anonymous",
                                    "only",       "refuse",      "refuse-actions", "exchanges",
                                    "command",    "environment", "keep",           "lock-folders",
                                    "lock-files", NULL};

static bool is_list(const struct json *value)
{
    JSON_EACH (item, value)
        if (item->type != JSON_STRING)
            return false;
    return value->type == JSON_ARRAY || value->type == JSON_STRING;
}

static const char *fault_of(const struct json *member)
{
    if (list_has(texts, member->key))
        return member->type == JSON_STRING || member->type == JSON_NULL ? NULL : "takes a string";
    if (list_has(lists, member->key))
        return is_list(member) ? NULL : "takes a list of strings";
    if (text_equal(member->key, "document"))
        return member->type == JSON_OBJECT ? NULL : "takes an object";
    if (text_equal(member->key, "lasts"))
        return member->type == JSON_NUMBER ? NULL : "takes a number of seconds";
    if (text_equal(member->key, "unchecked"))
        return member->type == JSON_BOOLEAN ? NULL : "takes true or false";
    return "is no key of a credential";
}

const char *schema_check(struct arena *arena, const struct json *description)
{
    JSON_EACH (member, description)
        if (fault_of(member))
            return arena_printf(arena, "\"%s\" %s", member->key, fault_of(member));
    if (json_get(description, "key-id-placeholder") &&
        !(json_get(description, "key-id") && json_get(description, "placeholder")))
        return "\"key-id-placeholder\" needs \"key-id\" and \"placeholder\"";
    for (const char *const *source = LIST("variable", "file", "command", "document", "value");
         *source; source++)
        if (json_get(description, *source))
            return NULL;
    return "it needs a \"variable\", \"file\", \"command\", \"document\" or \"value\"";
}
