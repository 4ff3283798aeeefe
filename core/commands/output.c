#include "commands/output.h"

#include <unistd.h>

#include "helpers/file.h"

int print_buffer(const struct buffer *text)
{
    int result = file_write_all(STDOUT_FILENO, text->bytes, text->size);
    return result < 0 ? fail_with(-result, "write standard output") : 0;
}

int expect_operands(const struct arguments *arguments, size_t count)
{
    const struct subcommand_syntax *syntax = subcommand_syntax;
    while (!text_equal(syntax->name, arguments->subcommand))
        syntax++;
    if (arguments->words.count != count)
        return fail("usage: hutch %s %s", syntax->name, syntax->usage);
    return 0;
}
