#include "net/aliases.h"

#include <netdb.h>
#include <string.h>

#include "helpers/file.h"
#include "net/rules.h"

enum { HOSTS_FILE_MAX = 16 << 20 };

static void add_line(struct aliases *aliases, char *line)
{
    line[strcspn(line, "#")] = '\0';
    struct in6_addr address;
    char *word = strtok_r(line, " \t\r", &line);
    if (!word || !address_parse(word, &address) || !address_is_loopback(&address))
        return;
    while ((word = strtok_r(NULL, " \t\r", &line))) {
        struct alias *alias = host_normalise(word) ? table_get(&aliases->by_name, word) : NULL;
        if (!alias) {
            alias = arena_alloc(&aliases->arena, sizeof *alias);
            table_put(&aliases->arena, &aliases->by_name, word, alias);
        }
        *(IN6_IS_ADDR_V4MAPPED(&address) ? &alias->four : &alias->six) = address;
    }
}

const struct alias *aliases_find(struct aliases *aliases, const char *name)
{
    static const struct alias localhost = {{{{[10] = 0xff, 0xff, 127, 0, 0, 1}}},
                                           IN6ADDR_LOOPBACK_INIT};
    if (host_is_localhost(name))
        return &localhost;
    struct stat status = {0};
    stat(_PATH_HOSTS, &status);
    if (status.st_ino != aliases->status.st_ino || status.st_size != aliases->status.st_size ||
        memcmp(&status.st_mtim, &aliases->status.st_mtim, sizeof status.st_mtim) != 0) {
        arena_free(&aliases->arena);
        *aliases = (struct aliases){.status = status};
        char *text = NULL;
        file_read(&aliases->arena, _PATH_HOSTS, 0, HOSTS_FILE_MAX, &text, NULL);
        while (text)
            add_line(aliases, strsep(&text, "\n"));
    }
    return table_get(&aliases->by_name, name);
}
