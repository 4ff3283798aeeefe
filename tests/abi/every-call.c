/* Uses every call and hook of ABI 1, each with an effect that a test can see. It is built against
 * the frozen header, as a plugin of that day was. */
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include <hutch/plugin.h>

enum { TEXT_MAX = 1024 };

__attribute__((format(printf, 2, 3))) static void tell(hutch *h, const char *format, ...)
{
    char text[TEXT_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    hutch_report(h, HUTCH_NOTE, text);
}

/* `name` in the folder of a fact. The host copies it, so one buffer serves the next call too. */
static const char *in(hutch *h, const char *fact, const char *name, char *path)
{
    snprintf(path, TEXT_MAX, "%s/%s", hutch_fact(h, fact), name);
    return path;
}

static int32_t translate(hutch *h, const char *path, const char *text, uint64_t size,
                         const char **policy)
{
    (void)path;
    h->data = malloc(TEXT_MAX);
    if (!h->data)
        return -ENOMEM;
    snprintf(h->data, TEXT_MAX, "{\"env\": \"TRANSLATED=%.*s\"}", (int)size, text);
    *policy = h->data;
    return 0;
}

static void plan_files(hutch *h)
{
    char path[TEXT_MAX], store[TEXT_MAX];
    hutch_bind(h, in(h, "home", "shown", path), "/run/abi/bind", 0);
    hutch_file(h, "/run/abi/file", "planned\n", 8, 0);
    hutch_link(h, "/run/abi/link", "file");
    hutch_tmpfs(h, "/run/abi/tmpfs");
    hutch_overlay(h, in(h, "home", "layered", path), in(h, "state", "store", store));
    hutch_expose(h, in(h, "home", "bin/tool", path), 0);
    hutch_guard(h, in(h, "project", "pinned", path), HUTCH_PIN);
    hutch_guard(h, in(h, "project", "later", path), HUTCH_WATCH);
    for (const char *const *pin = hutch_guarded(h, HUTCH_PIN); *pin; pin++)
        tell(h, "guarded %s", *pin);
    tell(h, "access %d %d", hutch_access(h, hutch_fact(h, "project")),
         hutch_access(h, in(h, "home", "hidden", path)));
}

static void plan_network(hutch *h)
{
    hutch_allow_host(h, "allowed.example", 0);
    hutch_intercept(h, "taken.example:7000");
    hutch_forward(h, 8001, 9001);
    hutch_publish(h, 9002, 8002, 0);
    hutch_listen(h, "/run/abi/socket");
}

static int32_t plan(hutch *h)
{
    for (const char *const *word = hutch_option(h, "every-word"); *word; word++)
        tell(h, "option %s from %d", *word, hutch_option_source(h, "every-word"));
    plan_files(h);
    plan_network(h);
    hutch_imply(h, "env", "IMPLIED=yes", 0);
    hutch_setenv(h, "PLANNED", "yes", 0);
    hutch_syscalls(h, "ptrace");

    const char *output = NULL;
    struct hutch_program program = {.argv = (const char *const[]){"sh", "-c", "cat; echo $A", NULL},
                                    .env = (const char *const[]){"A=variable", NULL},
                                    .input = "input ",
                                    .seconds = 60};
    if (hutch_run(h, &program, &output, NULL) != 0)
        return -EIO;
    tell(h, "run %.*s", (int)strcspn(output, "\n"), output);
    tell(h, "which %s", hutch_which(h, "env"));
    return 0;
}

/* Reports a descriptor's first line under a label, and closes it. */
static int32_t hear(hutch *h, int32_t fd, const char *label)
{
    char text[TEXT_MAX] = "";
    ssize_t size = read(fd, text, sizeof text - 1);
    close(fd);
    tell(h, "%s %.*s", label, (int)strcspn(text, "\n"), text);
    return size > 0 ? 0 : -EIO;
}

static int32_t ready(hutch *h, int32_t fd, void *label)
{
    hutch_watch_fd(h, fd, NULL, NULL);
    return hear(h, fd, label);
}

static int32_t prepare(hutch *h)
{
    hutch_put_secret(h, "TOKEN", "offered");
    tell(h, "secret %s", hutch_get_secret(h, "TOKEN"));
    int32_t channel = hutch_service(h, "echo", NULL);
    return channel < 0 ? channel : hutch_watch_fd(h, channel, ready, "service");
}

static int32_t serve(const char *name, int32_t channel)
{
    char byte;
    return write(channel, name, strlen(name)) < 0 || read(channel, &byte, 1) < 0;
}

static int32_t connection(hutch *h, const char *name, int32_t client, int32_t upstream)
{
    (void)h;
    dprintf(client, "%s %s upstream\n", name, upstream < 0 ? "without" : "with");
    return 0;
}

static int32_t unlisted(hutch *h, const char *host, uint16_t port)
{
    (void)port;
    return hutch_verdict(h, host, strcmp(host, "asked.example") == 0);
}

static int32_t appeared(hutch *h, const char *path)
{
    tell(h, "appeared %s", path);
    return hutch_emit(h, "noticed", "{\"count\": 1}");
}

static int32_t event(hutch *h, const char *type, const char *json)
{
    if (strcmp(type, "exited") == 0)
        tell(h, "event %s", json);
    if (strcmp(type, "started") != 0)
        return 0;
    int32_t output =
        hutch_spawn(h, &(struct hutch_program){
                           .argv = (const char *const[]){"echo", "spawned", NULL}, .seconds = 60});
    return output < 0 ? output : hutch_watch_fd(h, output, ready, "spawn");
}

static int32_t finish(hutch *h)
{
    int32_t note = hutch_open_inside(h, "/run/abi/tmpfs/note");
    return note < 0 ? note : hear(h, note, "inside");
}

static int32_t command(hutch *h, const char *const *arguments)
{
    (void)h;
    int32_t count = 0;
    while (arguments[count])
        puts(arguments[count++]);
    return count;
}

HUTCH_PLUGIN(.translate = translate, .plan = plan, .prepare = prepare, .connection = connection,
             .unlisted = unlisted, .appeared = appeared, .event = event, .finish = finish,
             .command = command, .serve = serve)
