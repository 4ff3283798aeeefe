#include "hosts.h"

#include <yaml.h>

const char *hosts_path(hutch *h)
{
    const char *folder = hutch_env_path(h, "GH_CONFIG_DIR", NULL);
    if (!folder)
        folder = hutch_format(h, "%s/gh", hutch_env_path(h, "XDG_CONFIG_HOME", "~/.config"));
    return hutch_format(h, "%s/hosts.yml", folder);
}

static const char *scalar(const yaml_node_t *node)
{
    return node && node->type == YAML_SCALAR_NODE && node->data.scalar.length > 0
               ? (const char *)node->data.scalar.value
               : NULL;
}

static yaml_node_t *member(yaml_document_t *document, const yaml_node_t *node, const char *key)
{
    if (!node || !key || node->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const char *name = scalar(yaml_document_get_node(document, pair->key));
        if (name && strcasecmp(name, key) == 0)
            return yaml_document_get_node(document, pair->value);
    }
    return NULL;
}

static const char *find_token(yaml_document_t *document, const char *host)
{
    const yaml_node_t *entry = member(document, yaml_document_get_root_node(document), host);
    const char *token = scalar(member(document, entry, "oauth_token"));
    const yaml_node_t *account =
        member(document, member(document, entry, "users"), scalar(member(document, entry, "user")));
    return token ? token : scalar(member(document, account, "oauth_token"));
}

int32_t hosts_token(hutch *h, const char *host, const char **token)
{
    enum { FILE_MAX = 64 * 1024 };
    const char *path = hosts_path(h);
    char *text = NULL;
    size_t size = 0;
    int32_t result = file_read(hutch_arena(h), path, 0, FILE_MAX, &text, &size);
    if (result == -ENOENT || result == -ENOTDIR)
        return 0;
    yaml_parser_t parser;
    if (result < 0 || !yaml_parser_initialize(&parser))
        return hutch_fail(h, "--github: read %s: %s", path, strerror(result ? -result : ENOMEM));
    yaml_parser_set_input_string(&parser, (const unsigned char *)text, size);
    yaml_document_t document;
    if (yaml_parser_load(&parser, &document)) {
        *token = arena_strdup(hutch_arena(h), find_token(&document, host));
        yaml_document_delete(&document);
    } else {
        result = hutch_fail(h, "--github: %s:%zu: %s; mend it, or set GH_TOKEN", path,
                            parser.problem_mark.line + 1, parser.problem);
    }
    yaml_parser_delete(&parser);
    return result;
}
