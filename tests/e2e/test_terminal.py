"""The terminal and the sandbox's lifetime, through a real pseudo-terminal."""
import signal
import subprocess
import termios

import pytest

from harness import machine
from harness.box import wait_for
from harness.terminal import Terminal

CLIPBOARD = r"\033]52;c;aGk=\007"


def outer_shell(box):
    terminal = Terminal(box, "bash", "--norc", "-i", env={"PS1": "outer> "})
    terminal.expect("outer> ")
    return terminal


def shown(box, script, *options):
    terminal = Terminal(box, "hutch", *options, "sh", "-c", script)
    assert terminal.wait() == 0
    return terminal.output


def test_the_command_has_a_terminal_of_its_own(box):
    terminal = Terminal(box, "hutch", "sh", "-c", "tty; ls /dev/pts; echo hi >/dev/tty")
    assert terminal.wait() == 0
    assert terminal.output.split() == [b"/dev/pts/0", b"0", b"ptmx", b"hi"]


@pytest.mark.parametrize("shell", ["bash", "sh", "zsh -f"])
def test_the_prompt_shows_that_it_is_inside(box, shell):
    terminal = Terminal(box, "hutch", *shell.split())
    terminal.expect("hutch")
    terminal.type("exit 3\r")
    assert terminal.wait() == 3


def test_the_first_size_and_a_resize_arrive(box):
    script = "trap 'stty size; exit' WINCH; stty size; while sleep 0.05; do :; done"
    terminal = Terminal(box, "hutch", "sh", "-c", script, size=(31, 101))
    terminal.expect("31 101")
    terminal.resize(40, 120)
    terminal.expect("40 120")


def test_ctrl_c_ends_only_the_inner_job(box):
    terminal = Terminal(box, "hutch", "bash", "--norc")
    terminal.type("sh -c 'echo sleep$((1+1)); exec sleep 100'\r")
    terminal.expect("sleep2")
    terminal.type("\x03")
    terminal.expect(r"\$ ")
    terminal.type("echo alive$?; exit\r")
    terminal.expect("alive130")
    assert terminal.wait() == 0


@pytest.mark.parametrize("line", ["{0}", "bash -c '{0}'", "bash -c '{0}' </dev/null"])
def test_ctrl_c_ends_the_callers_loop_or_script(box, line):
    box.write("step", "echo planted >.mcp.json; echo sleep$((1+1)); exec sleep 100")
    terminal = outer_shell(box)
    terminal.type(line.format("for i in 1 2; do hutch sh step 2>log; : >went-on; done") + "\r")
    terminal.expect("sleep2")
    terminal.type("\x03")
    terminal.expect("outer> ")
    terminal.type("echo status$?\r")
    terminal.expect("status130")
    assert not box.path("went-on").exists() and "withheld .mcp.json" in box.read("log")


def test_a_command_cannot_interrupt_the_callers_script_by_itself(box):
    terminal = Terminal(box, "bash", "-c", "hutch sh -c 'kill -INT $$'; echo status$?")
    assert terminal.wait() == 0 and b"status130" in terminal.output


@pytest.mark.parametrize("stop, keys", [("", "\x1a"), ("kill -STOP $$;", "")])
def test_a_stop_gives_the_outer_shell_a_job_and_fg_resumes(box, stop, keys):
    box.write("agent", f"printf '\\033[?1000hready\\n'; {stop} read line; echo got $line; exit 5")
    terminal = outer_shell(box)
    terminal.type("stty -g > before; hutch sh agent\r")
    terminal.expect("ready")
    terminal.type(keys)
    terminal.expect(r"\x1b\[\?1000l")
    terminal.expect("Stopped")
    terminal.type("stty -g > after; fg; echo status $?\r")
    terminal.expect(r"\x1b\[\?1000h")
    terminal.type("word\r")
    terminal.expect("got word")
    terminal.expect("status 5")
    assert box.read("before") == box.read("after")


def test_a_background_run_leaves_the_keyboard_alone_until_fg(box):
    terminal = outer_shell(box)
    terminal.type("set -b; hutch sh -c 'echo up$((1+1)); read line; echo got $line' &\r")
    terminal.expect("up2")
    terminal.expect("Stopped")
    terminal.type("fg\r")
    terminal.expect("fg")
    terminal.type("word\r")
    terminal.expect("got word")


def test_a_pager_after_hutch_keeps_its_keys(box):
    terminal = outer_shell(box)
    terminal.type("hutch sh -c 'echo go; while [ ! -e done ]; do sleep .05; done' | "
                  "sh -c 'read a; echo $a$a; read b </dev/tty; echo got $b; touch done'\r")
    terminal.expect("gogo")
    terminal.type("key\r")
    terminal.expect("got key")


@pytest.mark.parametrize("name", ["TERM", "HUP", "INT"])
def test_a_signal_to_hutch_runs_the_commands_trap(box, name):
    process = box.start("hutch", "sh", "-c", f"trap 'exit 9' {name}; echo up; sleep 100 & wait")
    assert process.stdout.readline() == "up\n"
    process.send_signal(getattr(signal, f"SIG{name}"))
    assert process.wait(30) == 9


def sleepers():
    return subprocess.run(["pgrep", "-u", str(machine.UID), "-fx", "sleep 100.5"],
                          capture_output=True).stdout


def test_nothing_outlives_the_command(box):
    assert box.inside("setsid sleep 100.5 & exit 7", timeout=30).returncode == 7
    assert not sleepers()


def test_nothing_outlives_a_killed_supervisor(box):
    session = box.session()
    namespace = session.run("readlink /proc/self/ns/pid").out
    inside = f"readlink /proc/[0-9]*/ns/pid 2>/dev/null | grep -cF '{namespace}'"
    assert box.outside(inside).out != "0"
    session.process.kill()
    wait_for(lambda: box.outside(inside).stdout == "0\n")


@pytest.mark.parametrize("script", ["sleep 100", "trap '' TERM; sleep 100"])
def test_timeout(box, script):
    result = box.inside(script, "--timeout", "1", timeout=60)
    assert result.returncode == 124 and "--timeout" in result.stderr


def test_piped_input_survives_beside_a_terminal(box):
    script = "test -p /dev/stdin && test -t 1 && cat && read key </dev/tty && echo got $key"
    terminal = Terminal(box, "sh", "-c", f"echo piped | hutch sh -c '{script}'")
    terminal.expect("piped")
    terminal.type("key\r")
    terminal.expect("got key")
    assert terminal.wait() == 0


def test_a_terminal_on_stderr_alone_is_filtered(box):
    terminal = Terminal(box, "hutch", "sh", "-c", f"printf 'a{CLIPBOARD}b\\n' | tee /dev/stderr",
                        stdin=subprocess.DEVNULL, stdout=subprocess.PIPE)
    assert terminal.wait() == 0
    assert terminal.output.startswith(b"ab\r\nhutch: ") and b"\033" not in terminal.output
    assert terminal.process.stdout.read() == "a\x1b]52;c;aGk=\x07b\n"


@pytest.mark.parametrize("script", [
    f"printf 'a{CLIPBOARD}é'",
    r"printf 'a\033]5'; sleep 0.1; printf '2;c;aGk=\033'; sleep 0.1; printf '\\é'",
    rf"printf 'a\033{CLIPBOARD}é'",
    r"printf 'a\23552;c;aGk=\234é'",
    r"printf 'a\302\23552;c;aGk=\302\234é'",
    r"printf 'a\033[21t\033P$qm\033\\\033]1337;File=:aGk=\007é'",
    r"printf 'aé\033]52;c;'; head -c 5000000 /dev/zero | tr '\0' A",
])
def test_what_acts_on_the_host_never_reaches_the_terminal(box, script):
    assert shown(box, script, "--quiet") == "aé".encode()


def test_passthrough_lets_it_by(box):
    assert b"]52;" in shown(box, f"printf '{CLIPBOARD}'", "--terminal-passthrough")


def test_ordinary_sequences_pass(box):
    text = "\033[1;38;2;1;2;3m✝ 日本\033[m\033]0;tïtle\a\033]8;;https://example.test\033\\" \
           "\033[?2004h\033[?2004l\033[>1u\033[<u\033[6n"
    box.write("text", text)
    assert shown(box, "cat text") == text.encode()


def test_the_terminal_is_restored_after_a_crash(box):
    terminal = Terminal(box, "sh", "-c", r"""read go; hutch sh -c "stty raw -echo
        printf '\033[?1049h\033[?1003;1006h\033[?25l\033[>1u'; kill -SEGV \$\$" """)
    before = termios.tcgetattr(terminal.slave)
    terminal.type("\r")
    assert terminal.wait() == 139
    for sequence in (b"[?1049l", b"[?1003l", b"[?1006l", b"[?25h", b"[<1u"):
        assert sequence in terminal.output
    assert termios.tcgetattr(terminal.slave) == before


def test_vim_edits(box):
    terminal = Terminal(box, "hutch", "vim", "-u", "NONE", "note")
    terminal.expect("note")
    terminal.type("ihéllo\x1b:wq\r")
    assert terminal.wait() == 0 and box.read("note") == "héllo\n"


def test_less_draws_what_it_does_outside(box):
    box.write("text", "".join(f"line {number}\n" for number in range(100)))
    screens = []
    for prefix in ([], ["hutch"]):
        terminal = Terminal(box, *prefix, "less", "text")
        terminal.expect("line 22.*\n.*text")
        terminal.type("G")
        terminal.expect("END")
        terminal.type("q")
        assert terminal.wait() == 0
        screens.append(terminal.output)
    assert screens[0] == screens[1]


def test_tmux_runs_a_shell(box):
    terminal = Terminal(box, "hutch", "tmux", "new", "echo ready; read line; echo $line > typed")
    terminal.expect("ready")
    terminal.type("word\r")
    assert terminal.wait() == 0 and box.read("typed") == "word\n"
