#!/bin/sh
# Usage: test.sh SHARED-OBJECT MANIFEST
# Tries the built plugin in the real hutch, as a user who has installed nothing else.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch/home"
unset XDG_CONFIG_HOME XDG_STATE_HOME XDG_CACHE_HOME
plugins=$HOME/.local/lib/hutch/plugins
mkdir -p "$plugins" "$HOME/project"
cp "$1" "$2" "$plugins"
cd "$HOME/project"

# expect OUTPUT COMMAND...
expect() {
    wanted=$1
    shift
    got=$("$@")
    [ "$got" = "$wanted" ] || { echo "$*: printed '$got', not '$wanted'" >&2; exit 1; }
}

hutch plugins check "$plugins/@name@.so"
expect 1 hutch --@name@ printenv @NAME@_ENABLED
expect off hutch sh -c 'printenv @NAME@_ENABLED || echo off'
