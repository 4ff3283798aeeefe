/* Both sides are one binary, so structures go as they are, each followed by what it points to. One
 * walk serves both ways: it appends what a pointer leads to, or points it at the next bytes. */
#include "jail/orders.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "helpers/cleanup.h"

struct wire {
    char *next; /* NULL when writing */
    FILE *out;
};

static void carry(struct wire *wire, void *address, size_t size)
{
    void **pointer = address;
    size_t padding = roundup(size, sizeof(uint64_t)) - size;
    if (*pointer && wire->next) {
        *pointer = wire->next;
        wire->next += size + padding;
    } else if (*pointer) {
        fwrite(*pointer, 1, size, wire->out);
        fwrite(&(uint64_t){0}, 1, padding, wire->out);
    }
}

static void carry_text(struct wire *wire, const char *const *text)
{
    if (*text)
        carry(wire, (void *)text, strlen(wire->next ? wire->next : *text) + 1);
}

static void carry_list(struct wire *wire, const char *const **list)
{
    size_t count = 0;
    for (const char *const *items = wire->next ? (void *)wire->next : *list; items[count];)
        count++;
    carry(wire, (void *)list, (count + 1) * sizeof(char *));
    for (size_t i = 0; i < count; i++)
        carry_text(wire, &(*list)[i]);
}

static void carry_mount(struct wire *wire, struct mount **at)
{
    carry(wire, (void *)at, sizeof **at);
    struct mount *mount = *at;
    carry_text(wire, &mount->target);
    carry_text(wire, &mount->source);
    carry_text(wire, &mount->store);
    carry_text(wire, &mount->requester.name);
    carry(wire, (void *)&mount->contents.bytes, mount->contents.size);
}

static void carry_cover(struct wire *wire, struct cover **at)
{
    carry(wire, (void *)at, sizeof **at);
    carry_text(wire, &(*at)->path);
    carry_text(wire, &(*at)->requester.name);
    carry(wire, (void *)&(*at)->contents.bytes, (*at)->contents.size);
}

static void carry_orders(struct wire *wire, struct orders **at)
{
    carry(wire, (void *)at, sizeof **at);
    struct plan *plan = &(*at)->plan;
    carry_text(wire, &(*at)->project);
    carry_list(wire, &(*at)->environment);
    carry_list(wire, &plan->command);
    carry_text(wire, &plan->program);
    carry_text(wire, &plan->nested);
    carry_text(wire, &plan->ptrace);
    for (size_t i = 0; i < LIMIT_COUNT; i++) {
        carry_text(wire, &plan->limits[i].name);
        carry_text(wire, &plan->limits[i].by);
    }
    carry(wire, (void *)&plan->mounts, plan->mount_count * sizeof(void *));
    for (size_t i = 0; i < plan->mount_count; i++)
        carry_mount(wire, &plan->mounts[i]);
    /* Of a pattern, init reads only the kind and the rank. */
    carry(wire, (void *)&plan->patterns, plan->pattern_count * sizeof(void *));
    for (size_t i = 0; i < plan->pattern_count; i++)
        carry(wire, (void *)&plan->patterns[i], sizeof(struct pattern));
    carry(wire, (void *)&plan->covers, plan->cover_count * sizeof(void *));
    for (size_t i = 0; i < plan->cover_count; i++)
        carry_cover(wire, &plan->covers[i]);
}

/* Files' contents may be large, so neither side copies them to memory of its own. */
static struct wire begin(void)
{
    return (struct wire){.out = fdopen(memfd_create("orders", MFD_CLOEXEC), "w")};
}

static int save(struct wire *wire)
{
    bool whole = fflush(wire->out) == 0 && !ferror(wire->out);
    int file = whole ? fcntl(fileno(wire->out), F_DUPFD_CLOEXEC, 0) : -1, error = errno;
    fclose(wire->out);
    return file < 0 ? -error : file;
}

static struct wire load(int file)
{
    size_t size = (size_t)lseek(file, 0, SEEK_END);
    char *bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, file, 0);
    return (struct wire){bytes == MAP_FAILED ? NULL : bytes};
}

int orders_write(const struct plan *plan, const struct inheritance *inheritance)
{
    struct strings command = {0};
    for (size_t i = 0; i < plan->wrapper.count; i++)
        strings_add(plan->arena, &command, plan->wrapper.items[i]);
    for (const char *const *word = plan->command; *word; word++)
        strings_add(plan->arena, &command, *word);
    struct orders *orders = &(struct orders){
        {.command = command.items,
         .program = plan->program,
         .mounts = plan->mounts,
         .mount_count = plan->mount_count,
         .patterns = plan->patterns,
         .pattern_count = plan->pattern_count,
         .covers = plan->covers,
         .cover_count = plan->cover_count,
         .network = plan->network,
         .nested = plan->nested,
         .ptrace = plan->ptrace,
         .seccomp = plan->seccomp,
         .landlock = plan->landlock,
         .renames_host = plan->renames_host},
        plan->places->project,
        plan_environ(plan),
        *inheritance,
    };
    memcpy(orders->plan.limits, plan->limits, sizeof plan->limits);
    struct wire wire = begin();
    if (!wire.out)
        return -errno;
    carry_orders(&wire, &orders);
    return save(&wire);
}

struct orders *orders_read(struct arena *arena, int file)
{
    struct wire wire = load(file);
    struct orders *orders = (void *)wire.next;
    if (!orders)
        return NULL;
    carry_orders(&wire, &orders);
    struct plan *plan = &orders->plan;
    plan->arena = arena;
    for (size_t i = 0; i < plan->mount_count; i++)
        table_put(arena, &plan->mount_by_target, plan->mounts[i]->target, plan->mounts[i]);
    return orders;
}

int orders_write_words(const char *const *words)
{
    struct wire wire = begin();
    if (!wire.out)
        return -errno;
    carry_list(&wire, &words);
    return save(&wire);
}

const char *const *orders_read_words(int file)
{
    struct wire wire = load(file);
    const char *const *words = (void *)wire.next;
    if (words)
        carry_list(&wire, &words);
    return words;
}
