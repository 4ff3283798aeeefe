/* The presigned URLs that servers have redirected downloads to. A registry keeps its files in a
 * cloud's storage, which is a sealed host if the run has a login for that cloud too. */
#pragma once

#include "stream.h"

/* Takes note of the response's Location, if it redirects a download. */
void redirects_note(struct stream *stream);
/* Whether the request is a download from one of the latest of those URLs. */
bool redirects_lead_to(struct stream *stream);
