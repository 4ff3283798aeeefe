"""What `--review` and `hutch review` do on a terminal alone."""
from harness.git import make_repository
from harness.reviews import change, review
from harness.terminal import Terminal


def test_a_run_ends_with_a_summary(box):
    make_repository(box)
    script = "printf 'two\\nthree\\n' > file; git commit -qam 'Count on'; echo {} > .mcp.json"
    terminal = Terminal(box, "hutch", "--review", "sh", "-c", script)
    assert terminal.wait() == 0
    assert terminal.output.decode().splitlines()[:3] == [
        "hutch: 1 commit: Count on", "hutch: 2 files, +3 -1 lines", "hutch: held: .mcp.json"]
    assert "Count on" not in box.inside("true", "--review").stderr


def test_the_diff_has_colour_and_goes_through_the_pager(box):
    change(box, "echo text > new")
    terminal = Terminal(box, "hutch", "review", "diff", env={"PAGER": "sed s/^/paged:/"})
    assert terminal.wait() == 0 and b"paged:\033[32m+text\033[m" in terminal.output
    assert review(box, "diff", env={"PAGER": "false"}).out.endswith("\n+text")


def test_a_long_apply_shows_progress(box):
    change(box, "touch a b")
    terminal = Terminal(box, "strace", "-o", "/dev/null", "--inject=syncfs:delay_exit=600ms:when=1",
                        "hutch", "review", "apply")
    terminal.expect(r"\rhutch: [a-z ]+: \d+ of \d+")
    assert terminal.wait() == 0
    assert terminal.output.endswith(b"\r\033[Khutch: applied 2 changes\r\n")
