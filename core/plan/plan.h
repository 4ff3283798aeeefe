/* The plan: plain data, each entry tagged with who asked for it. Building it changes nothing on
 * the host. A function that returns FAILED has reported why; another negative value is the errno of
 * something that was HUTCH_OPTIONAL. */
#pragma once

#include <hutch/plugin.h>

#include "base/places.h"
#include "helpers/links.h"
#include "net/rules.h"
#include "policy/ceiling.h"

/* hutch's own folders inside. */
#define INSIDE_TOOLS "/.hutch"
#define INSIDE_COPIES "/run/hutch-copies"
#define INSIDE_HOSTNAME "hutch"

/* Who wins where two entries meet. A user's rank is RANK_USER plus the layer. */
enum rank {
    RANK_DEFAULT,
    RANK_PLUGIN,
    RANK_USER,
    RANK_FORCED = RANK_USER + LAYER_ORGANISATION,
    RANK_WALL
};

struct requester {
    const char *name;
    int rank;
    struct plugin *plugin; /* or NULL */
    struct cause cause;
};

#define CORE ((struct requester){"core", RANK_DEFAULT})

static inline struct requester requester_of_value(const struct value *value)
{
    return (struct requester){
        value->origin, value->layer == LAYER_IMPLIED ? RANK_PLUGIN : RANK_USER + value->layer,
        .cause = value_cause(value)};
}

struct contents {
    const char *bytes;
    size_t size;
};

enum mount_kind {
    MOUNT_BIND,
    MOUNT_OVERLAY,
    MOUNT_TMPFS,
    MOUNT_FILE,
    MOUNT_LINK,
    MOUNT_SOCKET,
    MOUNT_PROC,
    MOUNT_DEVPTS,
};

struct mount {
    enum mount_kind kind;
    const char *target; /* with no link in it but the last name */
    const char *source; /* a real host path; or what a link holds */
    uint32_t flags;     /* HUTCH_WRITE, DEVICE, CREATE, EXECUTABLE; for an overlay, OPTIONAL */
    bool folder;
    struct requester requester;
    struct contents contents; /* a file's */
    const char *store;        /* an overlay's */
    const char *name;         /* a socket's, as its plugin spelt it */
};

struct cover {
    const char *path; /* on the host; real but for the last name */
    uint32_t kind;
    struct requester requester;
    struct contents contents; /* what it shows at first, if not the file's bytes */
    size_t number;
};

/* What gives covers, at the start and whenever the host's files change. */
struct pattern {
    const char *glob;  /* absolute */
    const char *start; /* a real folder that it begins with */
    uint32_t kind;
    struct requester requester;
    const char *const *exceptions;
    const char *confined_to; /* a folder, or NULL */
    const char *watched;     /* the path to tell a plugin of */
    size_t number;
};

struct variable {
    const char *name, *value; /* NULL keeps it out */
    struct requester requester;
    struct strings prepended, appended, last;
};

struct port {
    bool published; /* else forwarded */
    uint16_t inside, host;
    uint32_t seconds;
    const char *by;
    struct cause cause;
};

enum limit_name {
    LIMIT_NPROC,
    LIMIT_NOFILE,
    LIMIT_CORE,
    LIMIT_FSIZE,
    LIMIT_CPU,
    LIMIT_AS,
    LIMIT_STACK,
    LIMIT_TMP,
    LIMIT_TIMEOUT,
    LIMIT_MEMORY,
    LIMIT_MILLICPUS,
    LIMIT_COUNT
};

struct limit {
    const char *name;
    int resource; /* RLIMIT_*, or -1 */
    uint64_t value;
    const char *by; /* NULL if there is no such limit */
};

enum network_mode { NETWORK_GATEWAY, NETWORK_HOST, NETWORK_NONE };

struct plan {
    struct arena *arena;
    const struct places *places;
    const struct ceiling *ceiling;
    struct bound *bounds; /* judge.c's, one for each of its files */

    const char *const *command;
    const char *program;    /* NULL if the host has none by that name */
    struct strings wrapper; /* the words that go before the command */
    const char *wrapped_by;
    bool wrapper_limits; /* it applies the limits on memory and processors */
    struct strings plugins;
    struct table topics; /* what plugins share: a `struct strings` each */

    struct mount **mounts; /* parents first, once the plan is finished */
    size_t mount_count;
    struct table mount_by_target, mount_parents;
    struct strings followed;  /* host links that chose a source or a mask */
    struct strings protected; /* what plan_protect was given */
    struct strings to_create; /* host folders to make just before the launch */

    struct pattern **patterns;
    struct cover **covers;
    size_t pattern_count, cover_count;
    struct table cover_by_path;

    struct variable **variables;
    size_t variable_count;
    struct table variable_by_name;
    struct table given; /* what --env and env files set, whoever won */

    enum network_mode network;
    struct range range;
    struct rules rules;
    struct port *ports;
    size_t port_count;

    struct limit limits[LIMIT_COUNT];
    const char *nested, *ptrace; /* who opened these system calls, or NULL */
    bool seccomp, landlock, landlock_required, terminal_filter;
    bool renames_host;
};

/* ---- mounts.c ---- */

void plan_init(struct plan *plan, struct arena *arena, const struct places *places,
               const struct ceiling *ceiling);
int plan_add(struct plan *plan, struct mount mount);
/* Puts parents first. */
void plan_sort(struct plan *plan);
/* Gives a planned file, or a shadow, its bytes. */
int plan_fill(struct plan *plan, struct requester requester, const char *target,
              struct contents contents);

/* What plugins have shared under a topic. */
const char *const *plan_topic(const struct plan *plan, const char *topic);
void plan_share(struct plan *plan, const char *topic, const char *value);

/* ---- sources.c ---- */

int plan_bind(struct plan *plan, struct requester requester, const char *source, const char *target,
              uint32_t flags);
int plan_overlay(struct plan *plan, struct requester requester, const char *folder,
                 const char *store);
/* Repeats the host's links that a path leads through. */
int plan_links(struct plan *plan, struct requester requester, const char *path);
/* Makes a host path lead to the same thing inside, read-only unless it is there already. */
int plan_show(struct plan *plan, struct requester requester, const char *path, uint32_t flags);

/* ---- view.c ---- */

static inline bool mount_shows_host(const struct mount *mount)
{
    return mount && (mount->kind == MOUNT_BIND || mount->kind == MOUNT_OVERLAY);
}

/* The deepest entry at or above a path inside; NULL for the bare root. */
struct mount *plan_mount_at(const struct plan *plan, const char *inside);
/* The host's path for one inside, or NULL if it is not the host's. */
char *plan_host_path(struct arena *arena, const struct plan *plan, const char *inside);
/* Where a mount shows a real host path, or NULL. */
char *plan_inside_path(struct arena *arena, const struct plan *plan, const struct mount *mount,
                       const char *host);
/* Follows the links that a path leads through inside. */
char *plan_resolve(struct arena *arena, const struct plan *plan, const char *inside, bool last);
bool plan_exists_inside(const struct plan *plan, const char *inside);
/* HUTCH_HIDDEN to HUTCH_WRITABLE, for a real host path. */
int plan_access(const struct plan *plan, const char *host);
/* Whether the project or the sandbox could have chosen what a host path leads to. */
bool plan_sandbox_steers(const struct plan *plan, const char *host);

/* ---- command.c ---- */

const char *host_search_path(void);
bool is_executable(const char *path);
int plan_expose(struct plan *plan, struct requester requester, const char *program, uint32_t flags);

/* ---- covers.c ---- */

/* Whether it shows a read-only text of the core's in place of the host's file. */
static inline bool cover_has_own_text(const struct cover *cover)
{
    return cover->requester.rank == RANK_DEFAULT && cover->contents.bytes;
}

struct cover *plan_cover(struct plan *plan, struct requester requester, const char *path,
                         uint32_t kind);
/* Records one path that a pattern matched, and returns the cover that holds there. */
struct cover *plan_note_cover(struct plan *plan, const struct pattern *pattern, const char *path);
/* Records all that the patterns match, from the one of that number on. */
int plan_search(struct plan *plan, size_t first);
/* Everywhere that a cover must stand inside. */
struct strings plan_cover_places(struct arena *arena, const struct plan *plan,
                                 const struct cover *cover);

/* ---- environment.c ---- */

int plan_set_variable(struct plan *plan, struct requester requester, const char *name,
                      const char *value, uint32_t flags);
/* Changes the value of the requester's own variable, or takes any away. */
int plan_change_variable(struct plan *plan, struct requester requester, const char *name,
                         const char *value);
const char *const *plan_environ(const struct plan *plan);

/* ---- network.c ---- */

/* Fills a rule, or returns why there can be no such rule. */
const char *plan_make_rule(const struct plan *plan, enum rule_action action, const char *text,
                           uint32_t flags, struct rule *rule);
int plan_add_rule(struct plan *plan, struct requester requester, enum rule_action action,
                  const char *text, uint32_t flags);
int plan_add_port(struct plan *plan, struct port port);

/* ---- limits.c ---- */

int plan_open_syscalls(struct plan *plan, struct requester requester, const char *group);
