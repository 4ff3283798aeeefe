#include "scope.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "helpers/glob.h"

static void read_exceptions(struct scope *scope)
{
    struct arena *arena = hutch_arena(scope->h);
    for (const char *const *glob = hutch_option(scope->h, "guard-except"); *glob; glob++) {
        if (!**glob)
            continue;
        const char *home = glob_quote(arena, scope->home);
        const char *full = path_expand(arena, *glob, home, glob_quote(arena, scope->project));
        strings_add(arena, &scope->exceptions, path_join(arena, full, "**"));
    }
}

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* The host runs nothing from what plugins keep for the sandbox alone. */
static void read_roots(struct scope *scope)
{
    hutch *h = scope->h;
    struct arena *arena = hutch_arena(h);
    struct strings private = {0};
    for (const char *const *fact = LIST("state", "cache"); *fact; fact++)
        strings_add(arena, &private, path_parent(arena, hutch_fact(h, *fact)));
    for (const char *const *path = hutch_facts(h, "guard-private"); *path; path++)
        strings_add(arena, &private, *path);
    for (const char *const *path = hutch_facts(h, "writable"); *path; path++) {
        struct stat status;
        if (!is_within(*path, &private) && !list_has(strings_list(&scope->roots), *path) &&
            (stat(*path, &status) < 0 || S_ISDIR(status.st_mode)))
            strings_add(arena, &scope->roots, *path);
    }
    if (scope->roots.count > 1)
        qsort((void *)scope->roots.items, scope->roots.count, sizeof(char *), by_name);
    for (const char *const *path = hutch_facts(h, "copied"); *path; path++)
        strings_add(arena, &scope->reviewed, *path);
}

void scope_read(hutch *h, struct scope *scope)
{
    *scope = (struct scope){h,
                            hutch_fact(h, "project"),
                            hutch_fact(h, "home"),
                            hutch_fact(h, "state"),
                            hutch_arena(h),
                            held_open(h, "guard"),
                            .nested = hutch_enabled(h, "nested")};
    scope->strict = hutch_enabled(h, "guard-strict") ||
                    list_has(hutch_facts(h, "enforced"), "guard") ||
                    list_has(hutch_facts(h, "forbidden"), "no-guard");
    scope->git_spent = arena_alloc(scope->arena, sizeof *scope->git_spent);
    names_load(h, scope->strict, &scope->names);
    read_exceptions(scope);
    read_roots(scope);
}

void scope_read_masks(struct scope *scope)
{
    scope->masked = hutch_guarded(scope->h, HUTCH_MASK);
    scope->denied = hutch_guarded(scope->h, HUTCH_DENY);
}

struct held held_of(const struct scope *scope)
{
    struct held held = scope->held;
    held.arena = scope->arena;
    return held;
}

bool is_within(const char *path, const struct strings *folders)
{
    for (size_t i = 0; i < folders->count; i++)
        if (path_within(path, folders->items[i]))
            return true;
    return false;
}

bool is_exposed_as(const struct scope *scope, const char *path, bool link)
{
    if (is_within(path, &scope->replaced) || (scope->coming && path_within(path, scope->coming)) ||
        (is_within(path, &scope->joined) && !is_within(path, &scope->roots)))
        return true;
    /* A link counts by where it lies, not by where it leads. */
    auto_arena struct arena scratch = {0};
    return hutch_access(scope->h, link ? path_parent(&scratch, path) : path) == HUTCH_WRITABLE;
}

bool is_exposed(const struct scope *scope, const char *path)
{
    struct stat status;
    return is_exposed_as(scope, path, lstat(path, &status) == 0 && S_ISLNK(status.st_mode));
}

bool is_masked(const struct scope *scope, const char *path)
{
    const char *const *lists[] = {scope->masked, scope->denied};
    for (size_t i = 0; i < COUNT(lists); i++)
        for (const char *const *mask = lists[i]; *mask; mask++)
            if (path_within(path, *mask))
                return true;
    return false;
}

bool is_excepted(const struct scope *scope, const char *path)
{
    for (size_t i = 0; i < scope->exceptions.count; i++)
        if (glob_match(scope->exceptions.items[i], path))
            return true;
    return false;
}

bool has_exception_below(const struct scope *scope, const char *folder)
{
    auto_arena struct arena scratch = {0};
    for (size_t i = 0; i < scope->exceptions.count; i++)
        for (const char *glob = scope->exceptions.items[i]; strlen(glob) > 1;
             glob = path_parent(&scratch, glob))
            if (!text_ends(glob, "/**") && glob_match(glob, folder))
                return true;
    return false;
}

const char *shown(const struct scope *scope, const char *path)
{
    const char *relative = path_within(path, scope->project);
    return relative && *relative ? relative : path;
}

void wish(const struct scope *scope, struct wish call)
{
    if (scope->wishes)
        *ARENA_PUSH(hutch_arena(scope->h), scope->wishes->all, scope->wishes->count) = call;
    else if (call.topic)
        hutch_share(scope->h, call.topic, call.text);
    else
        hutch_guard(scope->h, call.text, call.kind);
}

void emit(const struct scope *scope, const char *path, const char *action, const char *key)
{
    auto_buffer struct buffer fields = {0};
    buffer_add_text(&fields, "{\"path\":");
    buffer_add_json(&fields, path);
    buffer_printf(&fields, ",\"action\":\"%s\"", action);
    if (key) {
        buffer_add_text(&fields, ",\"key\":");
        buffer_add_json(&fields, key);
    }
    buffer_add_text(&fields, "}");
    struct arena *arena = hutch_arena(scope->h);
    if (scope->postponed)
        strings_add(arena, scope->postponed, arena_strdup(arena, fields.bytes));
    else
        hutch_emit(scope->h, "guard", fields.bytes);
}

char *state_file(const struct scope *scope, const char *folder, const char *path)
{
    return hutch_format(scope->h, "%s/%s/%016" PRIx64, scope->state, folder, text_hash(path));
}
