/* The login for one registry. */
#pragma once

#include "common/renewal.h"

struct login {
    const char *registry; /* as config.json spells it */
    const char *rule;
    const char *helper;
    const struct json *entry; /* its object in "auths"; NULL until the helper has answered */
    struct renewal renewal;   /* with the helper as its program */
    unsigned lasts;           /* seconds, if the helper's answer is known to expire */
    const char *placeholder;  /* under --seal */
};

/* [plan] Describes the login for --seal, and puts a placeholder in its entry. */
void login_seal(hutch *h, struct login *login);
/* An entry for a password; or for an identity token, if the user is "<token>". */
const struct json *login_entry(hutch *h, const char *user, const char *secret);
