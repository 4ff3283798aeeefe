/* Package managers' settings, as JSON trees. */
#pragma once

#include "helpers/json.h"
#include "helpers/text.h"

/* Appends a member, or with no key an item, and returns it. */
struct json *settings_add(struct arena *arena, struct json *parent, const char *key,
                          enum json_type type);
/* The member of that name and type. One of another type is emptied first. */
struct json *settings_member(struct arena *arena, struct json *object, const char *key,
                             enum json_type type);
/* Sets a string member. */
void settings_put(struct arena *arena, struct json *object, const char *key, const char *text);
/* The same for a path of keys, joined by "/". */
void settings_put_path(struct arena *arena, struct json *object, const char *path,
                       const char *text);
/* Moves a stronger file's members into an object. Lists are joined, the stronger first. Where names
 * may be `repeated`, the files share their outermost member, and all below it is added. */
void settings_merge(struct json *object, struct json *stronger, bool repeated);

/* Gets a value and its keys, joined by "/"; <NAME key="KEY"/> counts as "NAME=KEY". It may change
 * the value, and says whether it stays. */
typedef bool (*settings_judge)(const char *path, struct json *value, void *data);
/* Removes the values that the judge turns down, and whatever that leaves empty. */
void settings_filter(struct json *root, settings_judge judge, void *data);

struct scrub {
    struct strings rules; /* gains the network rules that reach the http and https URLs */
    /* NULL, or gives what replaces the "USER:PASSWORD" of a URL; or NULL for nothing. */
    const char *(*login)(void *data, const char *url, const char *login);
    void *data;
};

/* A value without the passwords and queries of its URLs, or NULL if one of them makes no sense. */
const char *settings_scrub(struct arena *arena, const char *text, struct scrub *scrub);
