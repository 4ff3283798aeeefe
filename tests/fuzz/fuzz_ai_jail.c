/* Whatever file is accepted becomes a valid policy. */
#include "../unit/ai_jail_host.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (int is_project = 0; is_project < 2; is_project++) {
        auto_arena struct arena arena = {0};
        struct json_error error;
        const char *policy = translated(&arena, (const char *)data, size, is_project);
        if (policy && !json_parse(&arena, policy, strlen(policy), &error))
            abort();
    }
    return 0;
}
