/* The numbers of ABI 1. A plugin in any language may rely on them: add lines, never change one. */
#include <hutch/plugin.h>

/* Every member takes one pointer's room, with 4-byte pointers too. */
#define SLOT(table, member, index)                                                                 \
    _Static_assert(offsetof(struct table, member) == (index) * sizeof(void *), #member " moved")
#define VALUE(name, value) _Static_assert((name) == (value), #name " changed")

SLOT(hutch, host, 0);
SLOT(hutch, data, 1);
SLOT(hutch, helpers, 2);

SLOT(hutch_program, argv, 0);
SLOT(hutch_program, env, 1);
SLOT(hutch_program, input, 2);
SLOT(hutch_program, seconds, 3);

SLOT(hutch_host, size, 0);
SLOT(hutch_host, option, 1);
SLOT(hutch_host, option_source, 2);
SLOT(hutch_host, fact, 3);
SLOT(hutch_host, access, 4);
SLOT(hutch_host, guarded, 5);
SLOT(hutch_host, report, 6);
SLOT(hutch_host, emit, 7);
SLOT(hutch_host, imply, 8);
SLOT(hutch_host, bind, 9);
SLOT(hutch_host, file, 10);
SLOT(hutch_host, link, 11);
SLOT(hutch_host, tmpfs, 12);
SLOT(hutch_host, overlay, 13);
SLOT(hutch_host, expose, 14);
SLOT(hutch_host, guard, 15);
SLOT(hutch_host, setenv, 16);
SLOT(hutch_host, syscalls, 17);
SLOT(hutch_host, allow_host, 18);
SLOT(hutch_host, intercept, 19);
SLOT(hutch_host, forward, 20);
SLOT(hutch_host, publish, 21);
SLOT(hutch_host, listen, 22);
SLOT(hutch_host, verdict, 23);
SLOT(hutch_host, put_secret, 24);
SLOT(hutch_host, get_secret, 25);
SLOT(hutch_host, which, 26);
SLOT(hutch_host, run, 27);
SLOT(hutch_host, spawn, 28);
SLOT(hutch_host, service, 29);
SLOT(hutch_host, watch_fd, 30);
SLOT(hutch_host, open_inside, 31);
#ifdef hutch_facts
SLOT(hutch_host, facts, 32);
SLOT(hutch_host, share, 33);
SLOT(hutch_host, steered, 34);
SLOT(hutch_host, after, 35);
SLOT(hutch_host, work, 36);
SLOT(hutch_host, relay, 37);
SLOT(hutch_host, dial, 38);
SLOT(hutch_host, pause, 39);
SLOT(hutch_host, wrap, 40);
SLOT(hutch_host, start, 41);
SLOT(hutch_host, on_behalf, 42);
SLOT(hutch_host, overruled, 43);
VALUE(HUTCH_FROM_ORGANISATION, 4);
#endif

SLOT(hutch_plugin, size, 0);
SLOT(hutch_plugin, translate, 1);
SLOT(hutch_plugin, plan, 2);
SLOT(hutch_plugin, prepare, 3);
SLOT(hutch_plugin, connection, 4);
SLOT(hutch_plugin, unlisted, 5);
SLOT(hutch_plugin, appeared, 6);
SLOT(hutch_plugin, event, 7);
SLOT(hutch_plugin, finish, 8);
SLOT(hutch_plugin, command, 9);
SLOT(hutch_plugin, serve, 10);
#ifdef hutch_facts
SLOT(hutch_plugin, planned, 11);
SLOT(hutch_plugin, map_ids, 12);
SLOT(hutch_plugin, doctor, 13);
SLOT(hutch_plugin, granted, 14);
VALUE(HUTCH_APPEND, 1024);
VALUE(HUTCH_LAST, 4096);
VALUE(HUTCH_OWN_LIMITS, 2048);
#endif

/* It carries no size, so it cannot grow. */
VALUE(sizeof(struct hutch_program), 4 * sizeof(void *));
VALUE(HUTCH_ABI, 1);

VALUE(HUTCH_WRITE, 1);
VALUE(HUTCH_DEVICE, 2);
VALUE(HUTCH_OPTIONAL, 4);
VALUE(HUTCH_CREATE, 8);
VALUE(HUTCH_EXECUTABLE, 16);
VALUE(HUTCH_FORCE, 32);
VALUE(HUTCH_PREPEND, 64);
VALUE(HUTCH_PRIVATE, 128);
VALUE(HUTCH_EXACT, 256);
VALUE(HUTCH_DEFAULT, 512);

VALUE(HUTCH_UNSET, 0);
VALUE(HUTCH_FROM_PLUGIN, 1);
VALUE(HUTCH_FROM_FILE, 2);
VALUE(HUTCH_FROM_COMMAND_LINE, 3);

VALUE(HUTCH_HIDDEN, 0);
VALUE(HUTCH_READABLE, 1);
VALUE(HUTCH_COPY, 2);
VALUE(HUTCH_WRITABLE, 3);

VALUE(HUTCH_WATCH, 0);
VALUE(HUTCH_SHADOW, 1);
VALUE(HUTCH_PIN, 2);
VALUE(HUTCH_MASK, 3);
VALUE(HUTCH_DENY, 4);

VALUE(HUTCH_DETAIL, 0);
VALUE(HUTCH_NOTE, 1);
VALUE(HUTCH_WARNING, 2);
VALUE(HUTCH_FAILURE, 3);
