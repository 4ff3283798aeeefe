/* Package managers' configuration files, as JSON trees. The readers know as much of each format as
 * such files use, and link no library, since they run at every start. */
#pragma once

#include "helpers/json.h"
#include "helpers/text.h"

enum { SETTINGS_SIZE_MAX = 64 * 1024, SETTINGS_DEPTH_MAX = 16 };

struct format {
    const char *name;
    /* Adds to an object, over what it holds. Returns NULL, or where the text stops making sense. */
    const char *(*read)(struct arena *arena, const char *text, struct json *root);
    void (*write)(struct buffer *out, const struct json *root);
};

extern const struct format format_env, format_ini, format_toml, format_xml, format_yaml;

/* NULL if there is none of that name. */
const struct format *format_named(const char *name);

/* Appends a member, or with no key an item, and returns it. */
struct json *settings_add(struct arena *arena, struct json *parent, const char *key,
                          enum json_type type);
/* The member of that name and type. One of another type is emptied first. */
struct json *settings_member(struct arena *arena, struct json *object, const char *key,
                             enum json_type type);
/* Sets a string member. */
void settings_put(struct arena *arena, struct json *object, const char *key, const char *text);

/* Gets a value and its keys, joined by "/". It may change the value, and says whether it stays. */
typedef bool (*settings_judge)(const char *path, struct json *value, void *data);
/* Removes the values that the judge turns down, and whatever that leaves empty. */
void settings_filter(struct json *root, settings_judge judge, void *data);

/* A value without the passwords and queries of its URLs, or NULL if one of them makes no sense.
 * The network rules that reach its http and https URLs are added to `rules`. */
const char *settings_scrub(struct arena *arena, const char *text, struct strings *rules);
