/* SPDX-License-Identifier: MIT */
/*
 * The hutch plugin interface, ABI 1.
 *
 * A plugin is NAME.so beside its manifest NAME.json. It exports one function, links to nothing of
 * hutch, and reaches the host through a table:
 *
 *     static int32_t plan(hutch *h)
 *     {
 *         return hutch_bind(h, "/dev/kvm", NULL, HUTCH_DEVICE);
 *     }
 *     HUTCH_PLUGIN(.plan = plan)
 *
 * Process.   Every hook but `serve` runs outside the sandbox, on the supervisor's one loop. While
 *            the command runs, a hook must not wait: give slow things to `work`.
 * Order.     A plugin's hooks run before those of the plugins in its "needs" and "before".
 * Phases.    translate, plan, prepare, run, finish; or command alone. Each call names the phases
 *            that it may be made in, and one that names none works in all.
 * Ownership. The host copies what it is given. What it returns lasts until hutch exits and is
 *            never freed by the plugin. A returned descriptor is the plugin's, close-on-exec.
 * Errors.    Calls and hooks return a negative errno on failure, -ECANCELED for one that has been
 *            reported. When a call marked [binding]
 *            fails before the command starts, the host says why and stops the launch, whatever
 *            the hook returns: its result need not be checked. A hook that fails stops the launch,
 *            or ends a running sandbox, with status 125.
 * Paths      are absolute. Lists end with NULL.
 * Growth.    Both tables start with their size and only grow at the end.
 */
#ifndef HUTCH_PLUGIN_H
#define HUTCH_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HUTCH_ABI 1

/* One plugin's handle. The host keeps more behind these members. */
typedef struct hutch {
    const struct hutch_host *host;
    void *data;    /* the plugin's own; NULL at first */
    void *helpers; /* the helper library's own; NULL at first */
} hutch;

/* Flags. Each call lists those that it takes; zero always grants the least. */
enum {
    HUTCH_WRITE = 1 << 0,       /* writable inside */
    HUTCH_DEVICE = 1 << 1,      /* device nodes work, for reading and writing */
    HUTCH_OPTIONAL = 1 << 2,    /* if it is absent or forbidden, return that error and go on */
    HUTCH_CREATE = 1 << 3,      /* make the source, a folder of mode 0700, just before launch */
    HUTCH_EXECUTABLE = 1 << 4,  /* the file can be run */
    HUTCH_FORCE = 1 << 5,       /* wins over the user's options and over unforced plugins */
    HUTCH_PREPEND = 1 << 6,     /* goes at the front of a colon-separated list */
    HUTCH_PRIVATE = 1 << 7,     /* the host may have a private or loopback address */
    HUTCH_EXACT = 1 << 8,       /* not its subdomains */
    HUTCH_DEFAULT = 1 << 9,     /* nobody asked for it by name: --no-network drops it */
    HUTCH_APPEND = 1 << 10,     /* goes at the end of a space-separated list */
    HUTCH_OWN_LIMITS = 1 << 11, /* the wrapper applies --memory and --cpus, so hutch does not */
    HUTCH_LAST = 1 << 12        /* goes at the end of a colon-separated list that no user gave */
};

/* Where an option's value came from. */
enum {
    HUTCH_UNSET,
    HUTCH_FROM_PLUGIN,
    HUTCH_FROM_FILE,
    HUTCH_FROM_COMMAND_LINE,
    HUTCH_FROM_ORGANISATION /* only from on_behalf; option_source says FILE */
};

/* What the sandbox can do to a host path. COPY: its writes go to an overlay. */
enum { HUTCH_HIDDEN, HUTCH_READABLE, HUTCH_COPY, HUTCH_WRITABLE };

/* Ways to guard a host path. None creates a file on the host. Where two meet, the later wins. */
enum {
    HUTCH_WATCH,  /* the `appeared` hook hears of the name; it need not exist */
    HUTCH_SHADOW, /* a file becomes a private writable copy; read it back with open_inside */
    HUTCH_PIN,    /* read-only, and its parents cannot be renamed */
    HUTCH_MASK,   /* empty and read-only */
    HUTCH_DENY    /* EACCES */
};

/* Who sees a report: --verbose; all but --quiet; everyone; everyone, and hutch fails. */
enum { HUTCH_DETAIL, HUTCH_NOTE, HUTCH_WARNING, HUTCH_FAILURE };

/* A program to run on the host. It is found on PATH outside everything that the sandbox can write,
 * gets that PATH, and starts in "/". */
struct hutch_program {
    const char *const *argv;
    const char *const *env; /* changes to the host's: "NAME=VALUE" sets, "NAME" removes; or NULL */
    const char *input;      /* its standard input, or NULL */
    uint32_t seconds;       /* it is killed after this long; 0 means 10 */
};

typedef int32_t (*hutch_ready)(hutch *h, int32_t fd, void *data);
typedef int32_t (*hutch_task)(hutch *h, void *data);

struct hutch_host {
    uint32_t size;

    /* ---- Asking ---- */

    /* The values of any option, the core's too, weakest first; NULL if no such option exists. An
     * unset option gives its default or an empty list. A switch gives "true" or "false". */
    const char *const *(*option)(hutch *h, const char *name);
    /* HUTCH_UNSET or HUTCH_FROM_*, for the option's strongest value. */
    int32_t (*option_source)(hutch *h, const char *name);
    /* A fact, or NULL if it is unknown. Folders are real paths, and the last four may not exist.
     *   "project"  the working directory      "home"     the home folder
     *   "user"     the user's name            "run"      this run's identifier
     *   "command"  the command's base name    "program"  the real path of its file
     *   "data"     NAME/ beside NAME.so       "config"   NAME/ in hutch's configuration
     *   "state"    NAME/ in hutch's state     "cache"    NAME/ in hutch's cache
     * "contact" is whom the organisation's policy says to ask.
     * "plan" is the plan so far, as --dry-run --json prints it; from prepare on it is whole. */
    const char *(*fact)(hutch *h, const char *name);
    /* What the plan so far lets the sandbox do to a host path: HUTCH_HIDDEN to HUTCH_WRITABLE.
     * Guards are not counted. */
    int32_t (*access)(hutch *h, const char *path);
    /* The host paths guarded in one way so far. The user's masks are there from the start. */
    const char *const *(*guarded)(hutch *h, uint32_t kind);

    /* ---- Telling ---- */

    /* Prints one line as "hutch: TEXT", with control characters escaped. */
    void (*report)(hutch *h, uint32_t level, const char *text);
    /* [run, finish] Sends an event to every plugin and to --status-fd. `fields` is a JSON object;
     * the host adds "event" and "plugin". */
    int32_t (*emit)(hutch *h, const char *type, const char *fields);

    /* ---- Planning ---- */

    /* [plan; binding] Sets an option below all the user's layers, or adds to a list, and so
     * activates its plugin, which the manifest must name in "needs" or "before". Of the core's,
     * those for the network, environment and limits can be set. OPTIONAL. */
    int32_t (*imply)(hutch *h, const char *option, const char *value, uint32_t flags);
    /* [plan; binding] Shows a host file, folder, socket or device at `target`, or at the same path
     * if that is NULL. WRITE, DEVICE, OPTIONAL, CREATE. */
    int32_t (*bind)(hutch *h, const char *source, const char *target, uint32_t flags);
    /* [plan, prepare; binding] Makes a private file of mode 0600 inside. Its bytes are never
     * printed. It replaces a plugin's read-only bind of that same path. In prepare it only fills a
     * file that this plugin planned. WRITE, EXECUTABLE. */
    int32_t (*file)(hutch *h, const char *target, const void *bytes, uint64_t size, uint32_t flags);
    /* [plan; binding] Makes a symbolic link inside, unless a bind already shows that name. */
    int32_t (*link)(hutch *h, const char *target, const char *points_to);
    /* [plan; binding] Makes an empty, private, writable folder inside. */
    int32_t (*tmpfs)(hutch *h, const char *target);
    /* [plan; binding] Shows a host folder copy-on-write, in place of any bind of it. Changes go to
     * `store`/upper, an overlayfs layer with user xattrs; the host makes that and `store`/work. A
     * store in the plugin's "cache" is not synced to disk, and where it cannot be used the folder
     * is shown read-only. */
    int32_t (*overlay)(hutch *h, const char *folder, const char *store);
    /* [plan; binding] Shows a program read-only, with its links and interpreter. OPTIONAL. */
    int32_t (*expose)(hutch *h, const char *program, uint32_t flags);
    /* [plan, run; binding] Guards a host path wherever it shows inside. The guard returns when the
     * host replaces or creates the file. SHADOW and PIN need it to exist, and follow no last link.
     * In run, SHADOW is as PIN. */
    int32_t (*guard)(hutch *h, const char *path, uint32_t kind);
    /* [plan, prepare; binding] Sets a variable inside, or with NULL keeps it out. Values are never
     * printed. In prepare it only changes one that this plugin planned. FORCE, PREPEND, APPEND,
     * LAST. */
    int32_t (*setenv)(hutch *h, const char *name, const char *value, uint32_t flags);
    /* [plan; binding] Opens a group of system calls: "nested" or "ptrace". */
    int32_t (*syscalls)(hutch *h, const char *group);

    /* ---- Network ---- */

    /* [plan, run; binding] Allows HOST, HOST:PORT or ADDRESS:PORT. Denials still win. PRIVATE,
     * EXACT, DEFAULT, OPTIONAL. */
    int32_t (*allow_host)(hutch *h, const char *rule, uint32_t flags);
    /* [plan; binding] Allows exactly HOST (port 443) or HOST:PORT, and gives its connections to the
     * `connection` hook. It fails under --network, where there is no gateway. "*" allows nothing,
     * and takes each connection that only plugins' rules allow and no other intercept names. */
    int32_t (*intercept)(hutch *h, const char *host);
    /* [plan, run; binding] Makes a port of the host's loopback answer on the sandbox's. */
    int32_t (*forward)(hutch *h, uint16_t host_port, uint16_t inside_port);
    /* [plan, run; binding] Makes a port of the sandbox's loopback answer on the host's, for that
     * many seconds, or with 0 until the end. A second call may lengthen that. */
    int32_t (*publish)(hutch *h, uint16_t inside_port, uint16_t host_port, uint32_t seconds);
    /* [plan; binding] Makes a Unix socket inside, whose clients go to the `connection` hook. */
    int32_t (*listen)(hutch *h, const char *target);
    /* [run] Answers the `unlisted` hook for all that wait on `host`. Yes lasts for the run. */
    int32_t (*verdict)(hutch *h, const char *host, uint32_t allow);

    /* ---- Secrets: values that stay outside ---- */

    /* [prepare] Offers a value to the plugins that come later. */
    int32_t (*put_secret)(hutch *h, const char *name, const char *value);
    /* [prepare, run] The value offered, else that of --env, an env file or the host's environment;
     * NULL if there is none. */
    const char *(*get_secret)(hutch *h, const char *name);

    /* ---- Working on the host ---- */

    /* The file that `run` would start for this name, or NULL. */
    const char *(*which)(hutch *h, const char *name);
    /* Runs a program to its end and returns its exit status; -ENOENT, -ETIMEDOUT, or -EFBIG past
     * 16 MiB of output. `output` and `errors` may be NULL. In plan, run only what writes nothing.
     */
    int32_t (*run)(hutch *h, const struct hutch_program *program, const char **output,
                   const char **errors);
    /* [run] Starts a program and returns the read end of its output. With `seconds` 0 it has no
     * limit, may outlive hutch, and its output is discarded. */
    int32_t (*spawn)(hutch *h, const struct hutch_program *program);
    /* [prepare, run] Starts the `serve` hook in a new process that has no environment, network or
     * descriptor but its channel, and can read only the paths in `readable` (or NULL). Returns this
     * end of the channel, a SOCK_SEQPACKET socket. The process ends with hutch. */
    int32_t (*service)(hutch *h, const char *name, const char *const *readable);
    /* [prepare, run] Calls `ready` while `fd` is readable or hung up. Pass NULL to stop, before
     * closing `fd`. */
    int32_t (*watch_fd)(hutch *h, int32_t fd, hutch_ready ready, void *data);
    /* [run, finish] Opens a path for reading as the sandbox sees it, without blocking. No link
     * leads out, but the sandbox chose what is there. */
    int32_t (*open_inside)(hutch *h, const char *path);

    /* ---- Since hutch 1.0: asking and telling ---- */

    /* A list, empty if the name is unknown. The plan's lists are whole from `planned` on.
     *   "command"                         its words
     *   "writable", "copied", "readable"  the host paths that binds and overlays show in that way
     *   "devices", "sockets"              the devices and Unix sockets planned inside
     *   "forwarded", "published"          the ports inside
     *   "enforced", "forbidden"           the options that the organisation's policy names so
     * Any other name is a topic: what manifests list under "shares", then what `share` added. */
    const char *const *(*facts)(hutch *h, const char *name);
    /* Adds to a topic, for any plugin to read. hutch itself reads "resume-hints", texts that it
     * repeats with "hutch " in front if the command's last output has one and an identifier;
     * "terminal", where "copy" passes clipboard writes and "paste" asks for an event "paste" at
     * each Ctrl-V; "status", lines for `hutch status`, "optional-hosts", whose refusals it does not
     * report; and "keep-hostname", where any value gives the sandbox the host's name. */
    int32_t (*share)(hutch *h, const char *topic, const char *value);
    /* 1 if the project or the sandbox could have written a host path, or a link on the way to it;
     * else 0. The project counts even where it is read-only. */
    int32_t (*steered)(hutch *h, const char *path);

    /* ---- Since hutch 1.0: time and slow work ---- */

    /* [prepare, run] Calls `task` once, after that long, unless the command has ended by then. A
     * second call with the same task and data moves the time. */
    int32_t (*after)(hutch *h, uint32_t milliseconds, hutch_task task, void *data);
    /* Calls `job` on a thread, and then `done`, which may be NULL, on the loop. A job may call only
     * `run`, `which`, `access`, `steered` and `report`, and what it runs has no terminal once the
     * command has started. Work from plan and prepare is done, in prepare, before the launch;
     * without a launch it is dropped. Work from run is done before finish. From then on it is done
     * in the call. */
    int32_t (*work)(hutch *h, hutch_task job, hutch_task done, void *data);

    /* ---- Since hutch 1.0: connections ---- */

    /* [run] Carries bytes between two stream sockets until both have ended. The host keeps copies,
     * which it makes non-blocking, so the plugin closes its own. */
    int32_t (*relay)(hutch *h, int32_t first, int32_t second);
    /* [run] Makes one more checked connection to "HOST:PORT", which this plugin intercepts. `ready`
     * gets it once, perhaps before the return, or else a negative errno. The host then closes it.
     */
    int32_t (*dial)(hutch *h, const char *name, hutch_ready ready, void *data);
    /* [run] With 1, the gateway lets new connections wait, until this plugin calls again with 0. */
    int32_t (*pause)(hutch *h, uint32_t paused);

    /* ---- Since hutch 1.0: programs inside ---- */

    /* [plan; binding] Runs these words, followed by the command, in its place. OWN_LIMITS. */
    int32_t (*wrap)(hutch *h, const char *const *argv, uint32_t flags);
    /* [run] Starts a helper inside, behind the command's walls and with its variables, in a session
     * of its own. Returns a SOCK_SEQPACKET channel that is the helper's standard input, and hangs
     * up if it cannot start. Its output is discarded. It ends with the command. */
    int32_t (*start)(hutch *h, const char *const *argv);

    /* ---- Since hutch 1.0: the organisation's policy ---- */

    /* [plan] Says who wants what the plugin adds from here to the end of the hook: whoever gave
     * this value of an option; with no option, the user's own file of that path; with neither, the
     * plugin again. What the policy forbids to users then stops the launch if it was typed, and is
     * otherwise left out with a note, while the call succeeds. Returns the value's HUTCH_FROM_*. */
    int32_t (*on_behalf)(hutch *h, const char *option, const char *value);
    /* [plan] If the policy forbids or enforces this option, reports that it rules `what` out. With
     * no option, `what` is a real path, which "never-map" may rule out. A typed wish then stops the
     * launch. Any other gives 1, and the plugin does without. Gives 0 if nothing is against it. */
    int32_t (*overruled)(hutch *h, const char *option, const char *what);
};

/* Every hook may be NULL. A host refuses a plugin that sets one which it does not know. */
struct hutch_plugin {
    uint32_t size;

    /* Turns a file named in the manifest's "translates" into a policy, as JSON text that stays
     * valid after the return. Errors give the policy's line numbers, so keep keys on their lines.
     */
    int32_t (*translate)(hutch *h, const char *path, const char *text, uint64_t size,
                         const char **policy);
    /* Adds to the plan. It runs for --dry-run and status too, so it changes nothing on the host. */
    int32_t (*plan)(hutch *h);
    /* The plan is accepted and the launch is next: the first hook that may write on the host. */
    int32_t (*prepare)(hutch *h);
    /* A client reached an `intercept` ("HOST:PORT"; `upstream` is connected to the checked server)
     * or a `listen` (its path; `upstream` is -1). Nothing has been read. The descriptors are
     * non-blocking, and the host closes them on return: pass them to a service, or dup them. */
    int32_t (*connection)(hutch *h, const char *name, int32_t client, int32_t upstream);
    /* A client wants a host that no rule names. It waits up to a minute for `verdict`. */
    int32_t (*unlisted)(hutch *h, const char *host, uint16_t port);
    /* A watched name was created, replaced or written; for a folder, a name in it. Also called
     * before `finish` for each that exists. It may come more than once for one change. */
    int32_t (*appeared)(hutch *h, const char *path);
    /* An event, as one JSON object. "started" precedes the command and "exited" follows `finish`.
     */
    int32_t (*event)(hutch *h, const char *type, const char *json);
    /* Nothing runs inside any more. Called whenever `prepare` was reached, on failure too. */
    int32_t (*finish)(hutch *h);
    /* `hutch plugins run NAME ARG...`, with the arguments after NAME. Returns the exit status. */
    int32_t (*command)(hutch *h, const char *const *arguments);
    /* The body of a service, already confined. It may start threads. Returns the exit status. */
    int32_t (*serve)(const char *name, int32_t channel);

    /* ---- Since hutch 1.0 ---- */

    /* Every plugin has planned. This is still the phase plan: it may read their lists, and add. */
    int32_t (*planned)(hutch *h);
    /* Follows prepare. Writes uid_map and gid_map for the process `pid`, the sandbox's first, in
     * place of hutch. The user's own ids must stay as they are. Only one plugin may set it. */
    int32_t (*map_ids)(hutch *h, int32_t pid);
    /* For a manifest with "doctor": true. Gives `hutch doctor` one line, on what was tried, and
     * returns a negative errno if that cannot work here. Causes and mends go to `report`. */
    int32_t (*doctor)(hutch *h, const char **finding);
    /* `hutch allow --OPTION VALUE` gives a running sandbox more: one of this plugin's options that
     * are "live", though the plugin may not be active; or, just before it is mounted, the real path
     * of a "map" or an "rw-map". A failure refuses only that. With -EINPROGRESS the grant waits, as
     * for `work`, and the hook is called again soon, until it answers or the command ends. */
    int32_t (*granted)(hutch *h, const char *option, const char *value);
};

/* The one exported symbol. It returns a table that lasts, or NULL if the host is too old. */
__attribute__((visibility("default"))) const struct hutch_plugin *
hutch_plugin_v1(const struct hutch_host *host);

/* Defines that symbol, in C, from the hooks' designated initialisers. */
#define HUTCH_PLUGIN(...)                                                                          \
    const struct hutch_plugin *hutch_plugin_v1(const struct hutch_host *host)                      \
    {                                                                                              \
        static const struct hutch_plugin table = {.size = sizeof table, __VA_ARGS__};              \
        return host->size >= sizeof *host ? &table : NULL;                                         \
    }

/* hutch_NAME(h, ...) is short for h->host->NAME(h, ...). */
#define hutch_option(h, ...) (h)->host->option(h, __VA_ARGS__)
#define hutch_option_source(h, ...) (h)->host->option_source(h, __VA_ARGS__)
#define hutch_fact(h, ...) (h)->host->fact(h, __VA_ARGS__)
#define hutch_access(h, ...) (h)->host->access(h, __VA_ARGS__)
#define hutch_guarded(h, ...) (h)->host->guarded(h, __VA_ARGS__)
#define hutch_report(h, ...) (h)->host->report(h, __VA_ARGS__)
#define hutch_emit(h, ...) (h)->host->emit(h, __VA_ARGS__)
#define hutch_imply(h, ...) (h)->host->imply(h, __VA_ARGS__)
#define hutch_bind(h, ...) (h)->host->bind(h, __VA_ARGS__)
#define hutch_file(h, ...) (h)->host->file(h, __VA_ARGS__)
#define hutch_link(h, ...) (h)->host->link(h, __VA_ARGS__)
#define hutch_tmpfs(h, ...) (h)->host->tmpfs(h, __VA_ARGS__)
#define hutch_overlay(h, ...) (h)->host->overlay(h, __VA_ARGS__)
#define hutch_expose(h, ...) (h)->host->expose(h, __VA_ARGS__)
#define hutch_guard(h, ...) (h)->host->guard(h, __VA_ARGS__)
#define hutch_setenv(h, ...) (h)->host->setenv(h, __VA_ARGS__)
#define hutch_syscalls(h, ...) (h)->host->syscalls(h, __VA_ARGS__)
#define hutch_allow_host(h, ...) (h)->host->allow_host(h, __VA_ARGS__)
#define hutch_intercept(h, ...) (h)->host->intercept(h, __VA_ARGS__)
#define hutch_forward(h, ...) (h)->host->forward(h, __VA_ARGS__)
#define hutch_publish(h, ...) (h)->host->publish(h, __VA_ARGS__)
#define hutch_listen(h, ...) (h)->host->listen(h, __VA_ARGS__)
#define hutch_verdict(h, ...) (h)->host->verdict(h, __VA_ARGS__)
#define hutch_put_secret(h, ...) (h)->host->put_secret(h, __VA_ARGS__)
#define hutch_get_secret(h, ...) (h)->host->get_secret(h, __VA_ARGS__)
#define hutch_which(h, ...) (h)->host->which(h, __VA_ARGS__)
#define hutch_run(h, ...) (h)->host->run(h, __VA_ARGS__)
#define hutch_spawn(h, ...) (h)->host->spawn(h, __VA_ARGS__)
#define hutch_service(h, ...) (h)->host->service(h, __VA_ARGS__)
#define hutch_watch_fd(h, ...) (h)->host->watch_fd(h, __VA_ARGS__)
#define hutch_open_inside(h, ...) (h)->host->open_inside(h, __VA_ARGS__)
#define hutch_facts(h, ...) (h)->host->facts(h, __VA_ARGS__)
#define hutch_share(h, ...) (h)->host->share(h, __VA_ARGS__)
#define hutch_steered(h, ...) (h)->host->steered(h, __VA_ARGS__)
#define hutch_after(h, ...) (h)->host->after(h, __VA_ARGS__)
#define hutch_work(h, ...) (h)->host->work(h, __VA_ARGS__)
#define hutch_relay(h, ...) (h)->host->relay(h, __VA_ARGS__)
#define hutch_dial(h, ...) (h)->host->dial(h, __VA_ARGS__)
#define hutch_pause(h, ...) (h)->host->pause(h, __VA_ARGS__)
#define hutch_wrap(h, ...) (h)->host->wrap(h, __VA_ARGS__)
#define hutch_start(h, ...) (h)->host->start(h, __VA_ARGS__)
#define hutch_on_behalf(h, ...) (h)->host->on_behalf(h, __VA_ARGS__)
#define hutch_overruled(h, ...) (h)->host->overruled(h, __VA_ARGS__)

#ifdef __cplusplus
}
#endif

#endif
