#include "reading.h"

#include <ctype.h>
#include <string.h>

#include "helpers/json.h"
#include "helpers/text.h"

/* No mutation can be spelt without its keyword. Strings and comments are searched too, so nothing
 * depends on where the server's lexer thinks that they end. */
static bool may_mutate(const char *document)
{
    static const char keyword[] = "mutation";
    for (const char *at = document; (at = strstr(at, keyword)); at++) {
        unsigned char next = (unsigned char)at[strlen(keyword)];
        if (!isalnum(next) && next != '_')
            return true;
    }
    return false;
}

bool reading_graphql_query(const struct buffer *body, struct buffer *out)
{
    auto_arena struct arena arena = {0};
    struct json_error error = {0};
    const struct json *root = json_parse(&arena, buffer_text(body), body->size, &error);
    const struct json *query = json_get(root, "query");
    if (!json_string(query) || strlen(query->text) != query->length || may_mutate(query->text))
        return false;
    /* Another key could name a stored document in place of the query. */
    JSON_EACH (member, root)
        if (!list_has(LIST("query", "variables", "operationName"), member->key))
            return false;
    json_write(out, root, 0);
    return true;
}

bool reading_lfs_download(const struct buffer *body, struct buffer *out)
{
    auto_arena struct arena arena = {0};
    struct json_error error = {0};
    const struct json *root = json_parse(&arena, buffer_text(body), body->size, &error);
    const struct json *operation = json_get(root, "operation");
    if (!text_equal(json_string(operation), "download") || operation->length != strlen("download"))
        return false;
    /* Some servers would take "Operation" for the same key. */
    JSON_EACH (member, root)
        if (!list_has(LIST("operation", "objects", "transfers", "ref", "hash_algo"), member->key))
            return false;
    json_write(out, root, 0);
    return true;
}
