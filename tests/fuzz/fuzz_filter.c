#include "filter_promises.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (broken_promise((const char *)data, size, 1 + size % 7))
        abort();

    /* What hutch writes to undo the modes leaves none set. */
    struct filter filter = {0};
    auto_buffer struct buffer out = {0}, undo = {0};
    filter_feed(&filter, (const char *)data, size, &out);
    filter_write_modes(&filter, false, &undo);
    filter_feed(&filter, undo.bytes, undo.size, &out);
    if (filter.modes || filter.keyboard_depth)
        abort();
    return 0;
}
