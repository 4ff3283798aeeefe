/* The credentials that a request presents: ours, which become uses, and those of strangers. */
#pragma once

#include "stream.h"

/* Finds the placeholders of --secret, in any header. */
void presented_secrets(struct stream *stream);
/* Under --seal: judges each header and parameter that carries a credential. */
bool presented_judge(struct stream *stream);

/* Whether a parameter of that name, in a token request, carries a credential. */
bool presented_is_parameter(const char *name);
/* Makes a use of the site's credential that has exactly this placeholder, if that may go in the
 * header or parameter of that name; or returns false. */
bool presented_claim(struct stream *stream, const char *name, const char *text, struct use use);
/* Refuses the request. The name is that of a header or parameter, and is shown if it is plain. */
bool presented_refuse(struct stream *stream, const char *kind, const char *name);
/* For whom the tokens of this site's exchanges are wrapped. */
const char *presented_owner(const struct site *site);
