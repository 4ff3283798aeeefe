/* The fourth stage: what becomes of each change. It changes no file. */
#pragma once

#include "compare.h"

enum occasion {
    WHILE_RUNNING, /* a watched name has changed */
    AT_THE_END,
    AFTER_A_KILL, /* the user may have worked since, so nothing is moved */
    AFTER_A_MOVE, /* the host renamed the root, so the earlier versions are not known */
};

void decide(const struct scope *scope, struct changes *changes, enum occasion occasion);
