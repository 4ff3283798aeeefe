hutch-plugin(3)

# NAME

hutch-plugin - the interface between hutch and its plugins

# SYNOPSIS

```
#include <hutch/plugin.h>

const struct hutch_plugin *hutch_plugin_v1(const struct hutch_host *host);

HUTCH_PLUGIN(.plan = plan, ...)
```

Build a shared object with the flags of *pkg-config --cflags --libs
hutch-plugin*. *hutch plugins new* _NAME_ writes a project that does.

# DESCRIPTION

A plugin is _NAME.so_ beside its manifest _NAME.json_, in
_PREFIX/lib/hutch/plugins_, _~/.local/lib/hutch/plugins_ or a *--plugin-dir*.
hutch opens the shared object only when the plugin is active and permitted. A
manifest with *grants* needs none.

The plugin exports one function, which *HUTCH_PLUGIN* defines. It gets the
host's table of calls and returns the plugin's table of hooks, or NULL if the
host is too old. Both tables start with their size and only grow at the end. A
host refuses a plugin that sets a hook which it does not know.

Every hook but *serve* runs outside the sandbox, with the user's rights, on one
thread, and must not wait while the command runs. The host copies what it is given. What it returns lasts until hutch
exits and is never freed by the plugin, except that a returned descriptor is the
plugin's to close.

The header gives the arguments, flags and phases of each call. This page is a
map of it.

# THE MANIFEST

JSON with comments. One that is broken, or has an unknown key, leaves its plugin
out.

*name*, *abi*, *summary*, *risk*
	The file's base name, 1, what the plugin does, and its risk in one
	sentence. All are required.

*options*
	An array of objects with *name*, *help* and *type* (*switch*, *value*,
	*number*, *list* or *optional*). They may have *value*, the value's name in
	the help; *default*; *tightens*, "on" or "off", the way in which an
	untrusted project may set it; *project*, false to keep it from any project;
	*activates*, false if setting it does not activate the plugin; *live*, if
	*hutch allow* takes it; *counts-as*, an option whose being forbidden forbids
	this one; *excludes*, one that is forbidden where this one is enforced, which
	may be *no-*_NAME_; and
	*hidden*.

*grants*, *missing*
	Keys of *hutch-policy*(5) that apply when the plugin is active, and advice
	for when a path that they map is absent.

*shares*
	Values for topics, which other plugins read even while this one is off.

*needs*, *before*
	Plugins that are activated with it, and plugins whose hooks run after its
	own if they are active.

*commands*, *presets*
	It is active for commands with these base names, or for each that has a
	_COMMAND.json_ in its data or configuration folder.

*protects*
	If true, it stays on by default under *--lockdown*.

*command*
	The usage of *hutch plugins run* _NAME_.

*doctor*, *hears-refusals*, *strict-service*
	If true: it adds a row to *hutch doctor*; its *event* hook hears of a launch
	that the organisation's policy refused; its services get few system calls.

*translates*, *spellings*
	Another tool's policy files, and its spellings of options.

# HOOKS

Each may be NULL. In the order of a run:

*translate*
	Turns another tool's file into a policy.

*plan*
	Adds to the plan. It runs for *--dry-run* too, so it changes nothing on the
	host.

*planned*
	Every plugin has planned. It sees the final mounts, and may still add.

*prepare*
	The launch is next. This is the first hook that may write on the host.

*map_ids*
	Writes the sandbox's user and group maps, in place of hutch.

*granted*
	*hutch allow* gives the running sandbox more. A hook that returns
	*-EINPROGRESS* is called again soon, and the grant waits for it.

*connection*, *unlisted*, *appeared*, *event*
	While the command runs: a client reached the plugin's host or socket, a
	client wants a host that no rule names, a watched name changed, or an event
	was sent.

*finish*
	Nothing runs inside any more.

*command*, *doctor*, *serve*
	The plugin's subcommand; its row of *hutch doctor*; and the body of a
	service, in a confined process of its own.

# CALLS

*hutch_option*, *hutch_option_source*, *hutch_fact*, *hutch_access*, *hutch_guarded*
	Read an option and where it came from, a fact such as the project's path,
	and what the plan so far shows and guards.

*hutch_facts*, *hutch_share*, *hutch_steered*
	Read a list, such as the writable paths or a topic; add to a topic; ask
	whether the sandbox could have written or redirected a host path.

*hutch_on_behalf*, *hutch_overruled*
	Say whose wish the next grants are, so that the organisation's policy binds
	them as it binds that user; or report a wish that this policy rules out.

*hutch_report*, *hutch_emit*
	Print a line for the user, or send an event.

*hutch_bind*, *hutch_file*, *hutch_link*, *hutch_tmpfs*, *hutch_overlay*, *hutch_expose*
	Put something inside: a host path, a file from bytes, a link, an empty
	folder, a copy-on-write folder, or a program with its interpreter.

*hutch_guard*
	Watch, shadow, pin, mask or deny a host path.

*hutch_setenv*, *hutch_imply*, *hutch_syscalls*
	Set a variable, set another option, or open a group of system calls.

*hutch_allow_host*, *hutch_intercept*, *hutch_verdict*
	Allow a host, take its connections, or answer the *unlisted* hook.

*hutch_forward*, *hutch_publish*, *hutch_listen*
	Bring a loopback port in, show one to the host, or make a Unix socket
	inside.

*hutch_dial*, *hutch_relay*, *hutch_pause*
	Make one more checked connection, have the host carry bytes between two
	sockets, or let new connections wait.

*hutch_wrap*, *hutch_start*
	Put words before the command, or start a helper inside.

*hutch_after*, *hutch_work*
	Set a timer, or do something slow on a thread.

*hutch_put_secret*, *hutch_get_secret*
	Pass a value between plugins, outside the sandbox.

*hutch_which*, *hutch_run*, *hutch_spawn*
	Find, run or start a host program that the sandbox cannot have planted.

*hutch_service*, *hutch_watch_fd*, *hutch_open_inside*
	Start a service, be called when a descriptor is readable, or open a path as
	the sandbox sees it.

# RETURN VALUE

Calls and hooks return a negative errno on failure. When a call that adds to the
plan fails before the command starts, the host says why and stops the launch,
whatever the hook returns. A hook that fails stops the launch, or ends a running
sandbox, with status 125.

# EXAMPLE

```
#include <hutch/plugin.h>

static int32_t plan(hutch *h)
{
    return hutch_bind(h, "/dev/fuse", NULL, HUTCH_DEVICE);
}

HUTCH_PLUGIN(.plan = plan)
```

With this as _fuse.json_:

```
{
  "name": "fuse",
  "abi": 1,
  "summary": "Shows the FUSE device",
  "risk": "Programs inside reach the kernel's FUSE driver.",
  "options": [
    { "name": "fuse", "type": "switch", "help": "show /dev/fuse" }
  ]
}
```

# SEE ALSO

*hutch*(1), *hutch-policy*(5)
