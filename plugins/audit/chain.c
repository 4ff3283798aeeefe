#include "chain.h"

#include <string.h>

struct chain chain_begin(const uint8_t *public_key, const struct head *head)
{
    return (struct chain){.public_key = public_key, .head = *head, .last.seq = head->first - 1};
}

const char *line_problem(enum signed_line result)
{
    static const char *const problems[] = {
        [LINE_MALFORMED] = "this is not a line that hutch wrote",
        [LINE_NEWER] = "this line is from a newer hutch, or was edited",
        [LINE_FORGED] = "the signature does not match: the line was edited, or the key is another",
    };
    return problems[result];
}

static const char *add_line(struct chain *chain, const char *line, size_t size)
{
    struct record record;
    enum signed_line result = record_read(line, size, chain->public_key, &record);
    if (result != LINE_GOOD)
        return line_problem(result);
    if (record.link.seq > chain->last.seq + 1)
        return "records before this one were removed";
    if (record.link.seq <= chain->last.seq)
        return "this record is repeated or out of order";
    /* The oldest record that is kept follows one that was rotated away. */
    if (chain->count > 0 && !record_follows(&record, &chain->last))
        return "this record does not follow the one before it";
    if (record.link.seq == chain->head.last.seq &&
        memcmp(record.link.hash, chain->head.last.hash, HASH_SIZE) != 0)
        return "this is not the record that the log ended with";
    chain->last = record.link;
    chain->count++;
    return NULL;
}

const char *chain_add_file(struct chain *chain, const char *text, size_t size)
{
    chain->line = 1;
    if (chain->torn)
        return "the file before this one ends within a line";
    for (const char *end = text + size; text < end; chain->line++) {
        const char *newline = memchr(text, '\n', (size_t)(end - text));
        if (!newline) {
            chain->torn = true;
            return chain->last.seq < chain->head.last.seq ? "this record was cut" : NULL;
        }
        const char *problem = add_line(chain, text, (size_t)(newline - text));
        if (problem)
            return problem;
        text = newline + 1;
    }
    return NULL;
}

const char *chain_end(const struct chain *chain)
{
    return chain->last.seq < chain->head.last.seq ? "the newest records were removed" : NULL;
}
