/* What may cross of a login file, by the preset's "keys", "renewed" and "tokens". */
#pragma once

#include "changes.h"

/* Whether a change made inside may go to the host. */
bool login_crosses(const struct json *rules, const struct change *change);
/* Whether `now` lacks a token that `before` had, and has none of another kind in its place. */
bool login_is_lost(struct arena *arena, const struct json *rules, const struct json *before,
                   const struct json *now);
/* Whether it has a token that is empty, as after a failed refresh and unlike after a logout. */
bool login_is_emptied(struct arena *arena, const struct json *rules, const struct json *tree);
/* Whether the other side changed a key of the same login. Half of each would be no login. */
bool login_clashes(const struct json *rules, const struct change *change,
                   const struct changes *others);
