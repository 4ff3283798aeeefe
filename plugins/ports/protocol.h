/* Between the xdg-open inside and the plugin. The client sends a URL and shuts down its writing
 * side. The answer is OPENED, or the reason why not. */
#pragma once

#define OPENER_SOCKET "/run/open-urls/socket"
#define OPENER_OPENED "opened"

enum { OPENER_URL_MAX = 8192 };
