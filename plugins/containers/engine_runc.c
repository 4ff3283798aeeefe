/* Stands before runc on the engine's PATH. Docker makes a container's mounts private, and a mask
 * that the host puts back would then miss it. As slaves, they get it. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine.h"
#include "helpers/file.h"
#include "helpers/json.h"
#include "helpers/path.h"

enum { CONFIG_MAX = 16 << 20 };

static int follow_the_host(const char *bundle)
{
    auto_arena struct arena arena = {0};
    const char *path = path_join(&arena, bundle, "config.json");
    char *text = NULL;
    size_t size = 0;
    if (file_read(&arena, path, 0, CONFIG_MAX, &text, &size) < 0)
        return -1;
    const struct json *config = json_parse(&arena, text, size, &(struct json_error){0});
    if (!config)
        return -1;
    JSON_EACH (mount, json_get(config, "mounts"))
        JSON_EACH (option, json_get(mount, "options"))
            if (text_equal(json_string(option), "rprivate"))
                *option = (struct json){JSON_STRING, .text = "rslave", strlen("rslave"),
                                        .next = option->next};
    auto_buffer struct buffer changed = {0};
    json_write(&changed, config, 0);
    return file_replace(path, changed.bytes, changed.size, 0600);
}

int runc_main(char **words)
{
    for (char **word = words; *word; word++) {
        if (text_equal(*word, "--bundle") && word[1] && follow_the_host(word[1]) < 0) {
            fprintf(stderr, "hutch: the settings in %s cannot be changed\n", word[1]);
            return 1;
        }
    }
    const char *rest = text_after(getenv("PATH"), INSIDE_BIN ":");
    if (rest && setenv("PATH", rest, 1) == 0)
        execvp("runc", words);
    perror("hutch: run runc");
    return 1;
}
