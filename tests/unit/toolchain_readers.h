/* Reads each of the table's formats, with the libraries' readers linked in. */
#pragma once

#include <string.h>

#include "common/toml/toml_tree.h"
#include "common/xml/xml_tree.h"
#include "common/yaml/yaml_tree.h"
#include "formats.h"
#include "helpers/text.h"

static struct json *read_as(struct arena *arena, const char *format, const char *text)
{
    struct json_error error;
    return (text_equal(format, "toml")  ? toml_tree
            : text_equal(format, "xml") ? xml_tree
            : text_equal(format, "yaml")
                ? yaml_tree
                : format_named(format)->read)(arena, text, strlen(text), &error);
}
