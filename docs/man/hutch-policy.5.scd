hutch-policy(5)

# NAME

hutch-policy - the policy files of hutch

# SYNOPSIS

_~/.config/hutch/config.json_++
_.hutch.json_++
_/etc/hutch/policy.json_, _/etc/hutch/policy.d/\*.json_

# DESCRIPTION

A policy file is one JSON object, with comments and trailing commas allowed. It
is at most 1 MiB and 32 levels deep. Broken syntax, an unknown key or a key
given twice is an error that gives the file, line and column, and nothing runs.

A key is the name of an option of *hutch*(1), without its dashes. A switch takes
*true* or *false*. An option that may be repeated takes an array, a lone string,
or an object whose members stand for _KEY_=_VALUE_. In a path, *~* is the home
folder. A file may also have *$schema*, for editors, and *version*, which is 1.

*hutch status* shows each setting that applies, with its file and line.

# LAYERS

From weakest to strongest:

. The user's file, _$XDG_CONFIG_HOME/hutch/config.json_.
. Its entry in *commands* for the command that is run.
. The file of *--config*.
. The project's _.hutch.json_.
. The command line.

Lists append, single values replace, and denials win. The organisation's policy
is a ceiling over all of them.

# THE USER'S FILE

It may set any option but those that choose what one call does, such as
*--dry-run* and *--config*. It also takes these keys:

*commands*
	An object that maps a command's base name to settings for it alone.

*command*
	What runs when no command is given, as an array of words.

*trusted-folders*
	Folders in which a project's file needs no *hutch trust*.

```
// ~/.config/hutch/config.json
{
  "mask": [".env", "*.pem"],
  "commands": {
    "claude": { "allow-host": ["docs.example.com"] }
  }
}
```

# THE PROJECT'S FILE

A project is untrusted, so its file can only tighten: it may add masks, deny
hosts and turn capabilities off. Anything else in it is ignored with a warning,
until *hutch trust* records the file's exact contents. Any change to the file
ends that trust. Inside the sandbox the file is read-only.

```
// .hutch.json
{ "mask": ["secrets/**"], "deny-host": ["pastebin.example"] }
```

# THE ORGANISATION'S FILES

No option or variable lifts what they say. A file that is unreadable, invalid or
not root's stops every launch, so check it with *hutch doctor --policy* _FILE_
first. They bind hutch, and not a user who runs an agent without it. The folder
_hutch_ under the build's _sysconfdir_ is read too, if it is root's.

What is typed against them is refused. What a user's file, preset or manifest
sets is left out with a note.

*only-hosts*
	Rules, as for *--allow-host*, that bound every host from every source. They
	open nothing, several files intersect, and *--network* is forbidden.

*deny-plugins*, *allow-plugins*
	Plugins that are never loaded, or the only ones that may be. One that is
	only on by default is left out.

*user-plugins*
	If *false*, plugins come only from the system's folder.

*forbid*
	Options that nobody may turn on, or with *no-* turn off. That covers their
	equivalents, and what a user's own preset or plugin grants.

*never-map*
	Paths that are never shown inside, by way of a parent or a link either.

*enforce*
	An object of settings that always apply.

*contact*
	Whom a refusal tells the user to ask.

```
// /etc/hutch/policy.json
{
  "deny-plugins": ["docker", "x11"],
  "forbid": ["network", "inherit-env"],
  "never-map": ["~/.ssh"],
  "enforce": { "deny-host": ["pastebin.example"] },
  "contact": "security@example.com"
}
```

# FILES

_PREFIX/share/hutch/policy.schema.json_
	A JSON Schema for editors, with the options of the core and the bundled
	plugins. *hutch --help=schema* prints one for the installed plugins.

# SEE ALSO

*hutch*(1), *hutch-plugin*(3)
