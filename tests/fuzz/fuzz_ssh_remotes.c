/* Whatever a project's git configuration holds, its hosts must be harmless as ssh's arguments. */
#include <ctype.h>

#include "fuzz.h"
#include "remotes.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    auto_arena struct arena arena = {0};
    struct git_config config = {0};
    if (git_config_parse(&arena, (const char *)data, size, &config, NULL) < 0)
        return 0;
    struct remotes remotes = remotes_find(&arena, &config);
    for (size_t i = 0; i < remotes.count; i++) {
        const char *host = remotes.hosts[i].host;
        if (!*host || *host == '-')
            abort();
        for (; *host; host++)
            if (!isalnum((unsigned char)*host) && !strchr("._:-", *host))
                abort();
    }
    return 0;
}
