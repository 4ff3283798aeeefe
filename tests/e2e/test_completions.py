"""The installed completions, by pressing Tab in each real shell."""
import pytest

from harness.machine import PREFIX, SOURCE
from harness.sdk import USER_PLUGINS, install_plugin, manifest
from harness.terminal import Terminal

# Each shell finds the file by its usual look-up. Ctrl-T prints the line and clears it, and the
# command `inner` has one completion of its own.
SHELLS = {
    "bash": ("~/.bashrc", r"""
. /usr/share/bash-completion/bash_completion
complete -W --inner-option inner
show() { printf '\n<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
bind -x '"\C-t": show'
PS1='ready> '
"""),
    "zsh": ("~/.zshrc", rf"""
fpath=({PREFIX}/share/zsh/site-functions $fpath)
autoload compinit && compinit -u
_inner() {{ compadd -- --inner-option }}; compdef _inner inner
show() {{ printf '\n<<%s>>\n' "$BUFFER"; BUFFER= }}; zle -N show; bindkey '^T' show
unsetopt auto_remove_slash
PS1='ready> '
"""),
    "fish": ("~/.config/fish/config.fish", r"""
complete -c inner -f -l inner-option
function fish_prompt; echo 'ready> '; end
bind \ct 'printf "\n<<%s>>\n" (commandline); commandline ""'
set -g fish_autosuggestion_enabled 0
"""),
}

# What is typed, with | where Tab is pressed and what it must add behind that.
CASES = [
    "hutch --dry|-run",
    "hutch --no-landl|ock",
    "hutch --quokk|a",
    "hutch --quiet --allow-host a.example:22 --lockd|own",
    "hutch --config some|-file",
    "hutch --config=some|-file",
    "hutch --plugin-dir fol|der/",
    "hutch --allow-host some|",
    "hutch plugin|s",
    "hutch plugins ch|eck",
    "hutch plugins check some|-file",
    "hutch plugins show quok|ka",
    "hutch inne|r",
    "hutch --env A=b:c inner --inn|er-option",
    "hutch --quokka inner --inn|er-option",
    "hutch inner --dry|",
    "hutch -- inner --inn|er-option",
]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes(box, shell):
    install_plugin(box, "quokka", SOURCE / "tests/abi/misfit.c")
    box.write(f"{USER_PLUGINS}/quokka.json", manifest("quokka", options=[
        {"name": "quokka", "type": "optional", "value": "A:B", "help": "it's [a]: $(touch ran)"}]))
    box.write("~/bin/inner", "#!/bin/sh\n", 0o755)
    for name in ("some-file", "folder/file", "folly"):
        box.write(name)
    box.mkdir("~/.local/share/fish/generated_completions")  # or fish parses every man page
    box.write(*SHELLS[shell])
    terminal = Terminal(box, shell, size=(50, 200), env={
        "XDG_DATA_DIRS": f"{PREFIX}/share:/usr/share",
        "PATH": f"{box.home}/bin:{box.env['PATH']}"})
    terminal.expect("ready>")

    lines = []
    for case in CASES:
        terminal.type(case.partition("|")[0] + "\t\x14")
        lines.append(terminal.expect("<<(.*?)>>")[1].decode().rstrip(" ="))
    assert lines == [case.replace("|", "") for case in CASES], "\n".join(lines)
    assert not box.path("ran").exists()
