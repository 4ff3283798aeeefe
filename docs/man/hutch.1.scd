hutch(1)

# NAME

hutch - run a coding agent where it can change the project and little else

# SYNOPSIS

*hutch* [_OPTION_...] [*--*] [_COMMAND_ [_ARG_...]]

*hutch* [_OPTION_...] _SUBCOMMAND_ [_ARG_...]

# DESCRIPTION

hutch runs _COMMAND_, and all that it starts, in a sandbox. With no command it
runs the policy's *command*, or else the user's shell.

Inside, the working directory (the _project_) is writable at its real path, and
the system's folders are read-only. The home folder and _/tmp_ are new and
empty. The environment holds only terminal, locale and toolchain variables. The
network reaches only the allowed hosts, through a gateway that needs no proxy
setting. Plugins add what an agent or a tool needs.

A wall that cannot be raised stops the launch, except for the parts of Landlock
that an old kernel lacks. The sandbox shares the host's kernel, so code that is
believed to be hostile belongs in a virtual machine, as the plugin *vm* makes.

The first word that is not an option ends the options. After *--*, that word is
a program even if a subcommand has its name. Every switch has a *--no-* twin,
and an option that names a path, a host or a variable may be repeated.

# OPTIONS

## Files

*--map* _PATH_[:_DEST_]
	Show a host path read-only, at _DEST_ or at the same place. Where maps
	nest, the deeper one decides.

*--rw-map* _PATH_[:_DEST_]
	The same, writable.

*--mask* _GLOB_
	Show matching project files as empty and read-only. A pattern may use \*,
	?, [], {a,b} and \*\*. Only \*\* walks the tree.

*--deny-path* _GLOB_
	Make matching paths fail with a permission error.

*--mask-except* _GLOB_, *--deny-path-except* _GLOB_
	Exempt matching paths.

*--private-home*
	Start with an empty home folder. On by default; without it, the real one
	shows read-only.

*--lockdown*
	Make the project read-only, close the network, and grant nothing by
	default.

## Environment

*--env* _NAME_[=_VALUE_]
	Set a variable inside, or pass the host's.

*--env-from-file* _FILE_
	Set the variables of a dotenv file.

*--inherit-env*
	Pass the host's whole environment.

## Network

*--allow-host* _RULE_
	Allow _HOST_ and its subdomains on ports 443 and 80, _HOST_:_PORT_, or
	_ADDRESS_:_PORT_. A name that resolves to a loopback or private address is
	still refused.

*--allow-private-host* _RULE_
	The same, for a host that may have such an address. Link-local addresses
	are always refused.

*--deny-host* _RULE_
	Refuse a host, whatever allows it.

*--network*, *--no-network*
	Share the host's network, with no gateway and no rules; or keep the gateway
	and drop the hosts that plugins allow by default.

*--gateway-range* _CIDR_
	The addresses that allowed names get inside. The default is 198.18.0.0/15.

## Limits and walls

*--timeout* _SECONDS_
	End the sandbox after this long.

*--rlimit* _NAME_=_N_
	Set a limit of the command: *nproc*, *nofile*, *core*, *fsize*, *cpu*, *as*
	or *stack*, as in *getrlimit*(2), or *tmp*, the size of _/tmp_. _N_ may end
	in K, M, G or T, or be *unlimited*.

*--memory* _SIZE_, *--cpus* _N_
	Limit all memory inside, such as 4G, and processor time, such as 1.5.

*--landlock*, *--seccomp*
	Both walls are on by default. If *--landlock* is given and the kernel lacks
	a part of it, the launch fails.

*--terminal-passthrough*
	Let through the escape sequences that act on the host, such as those for
	the clipboard.

## Policy and output

*--config* _FILE_
	Read one more policy file, which may be _/dev/fd/N_. See *hutch-policy*(5).

*--clean*
	Ignore the project's policy file.

*--init*
	Write a commented starter _.hutch.json_. It never overwrites one.

*--plugin-dir* _DIR_
	Look for plugins in this folder too.

*--dry-run*
	Print each mount, variable and rule with who asked for it, and run nothing.

*--json*
	Print the plan, or a subcommand's result, as JSON.

*--status-fd* _N_
	Write events to this descriptor, one JSON object a line.

*--quiet*, *--verbose*
	Print only warnings and errors, or every detail.

*--help*, *--version*
	Print the options or the version. *--help=all* leaves none out,
	*--help=reference* is a Markdown table, *--help=schema* the JSON Schema of a
	policy, and *--help=words* a list for shell completions.

# SUBCOMMANDS

*status* [_COMMAND_]
	Show each setting that would apply, where it came from, the
	organisation's ceiling, and the risk of each active plugin.

*doctor* [*--policy* _FILE_]
	Try each kernel feature and the user's policy file, and say what to mend. With
	*--policy*, try a launch under an organisation's policy file.

*trust* [*--revoke*]
	Let the project's _.hutch.json_, with its present contents, grant as well
	as restrict.

*runs*
	List the user's running sandboxes, and what each was refused.

*allow* _HOST_... | _OPTION_ _VALUE_ [*--run* _ID_] [*--save*]
	Open a host in a running sandbox, or give it a map or a port.

*plugins* [*show* _NAME_ | *new* [*--manifest-only*] _NAME_ | *check* _PATH_ | *run* _NAME_ [_ARG_...]]
	List the installed plugins; print what one would add to the plan; write a
	project for a new one, or only a manifest; report what is wrong with one; or run its
	subcommand.

*review* *list* | *diff* | *apply* [_PATH_...] | *undo* | *discard*
	Work with the changes that *--review* held back, and with the files that were
	withheld or rescued. It needs that plugin.

*audit* *show* | *verify* | *key*
	Print or verify the log of *--audit-log*, or print its public key. It needs that plugin.

# PLUGINS

These plugins were built with this manual. Some may be in packages of their own;
*hutch plugins* lists those that are installed.

@PLUGINS@

# EXIT STATUS

The command's own, or 128 plus _N_ if signal _N_ ended it. Otherwise:

*124*
	The time of *--timeout* ran out.

*125*
	hutch itself failed, and said why on standard error.

*126*, *127*
	The command is not executable, or was not found.

# ENVIRONMENT

*XDG_CONFIG_HOME*, *XDG_STATE_HOME*, *XDG_CACHE_HOME*
	Hold hutch's configuration, state and caches, each in a folder _hutch_.

*HTTPS_PROXY*, *HTTP_PROXY*, *NO_PROXY*
	The gateway reaches allowed hosts through this proxy.

# FILES

_~/.config/hutch/config.json_, _.hutch.json_, _/etc/hutch/policy.json_
	The user's, the project's and the organisation's policy.

_PREFIX/lib/hutch/plugins_, _~/.local/lib/hutch/plugins_
	The system's plugins, found relative to the program, and the user's.

# EXAMPLES

Run an agent:

	hutch claude

Hide the project's secrets from it, and allow one more host:

	hutch --mask .env --allow-host docs.example.com claude

See what a command would get:

	hutch --dry-run make test

# SEE ALSO

*hutch-policy*(5), *hutch-plugin*(3), *namespaces*(7), *landlock*(7),
*seccomp*(2)
