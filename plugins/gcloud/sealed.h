/* gcloud's folder under --seal: each login, of whatever kind, becomes a user's with placeholders.
 */
#pragma once

#include "setup.h"

/* Whether a property, or its variable, holds or names a credential. */
bool sealed_leads_to_login(const char *name);
/* Describes the logins, and adds the files for inside. Returns NULL or the problem. */
const char *sealed_plan(hutch *h, struct setup *setup);
