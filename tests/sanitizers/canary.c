/* Overflows the heap, or with an argument an int, to show that a report is not lost. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    close(STDERR_FILENO);
    if (argv[1])
        return INT_MAX - 1 + argc;
    return *(char *)memset(malloc(1), 0, (size_t)argc + 1);
}
