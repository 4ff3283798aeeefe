"""The guard where there is too much: folders, files, or one file again and again."""
from harness import machine
from harness.guard import held


def test_a_search_that_stops_early_says_so_and_a_longer_run_makes_up_for_it(box):
    """The folders are too many for a run that ends at once."""
    machine.mount("tmpfs", box.project, "tmpfs", options=f"mode=755,uid={machine.UID}")
    box.outside("mkdir -p a/z/z/z; cd a; seq 20000 | xargs mkdir").out
    result = box.inside("echo planted >a/z/z/z/.mcp.json")
    if "withheld" not in result.stderr:
        assert "stopped early" in result.stderr
        assert "a/z/z/z/.mcp.json may have come" in box.hutch("sleep", "1").stderr
    assert box.hutch("sleep", "1").stderr == ""


def test_in_strict_mode_a_file_that_keeps_coming_back_ends_the_run(box):
    result = box.inside("exec 2>/dev/null; while :; do echo x >a; mv a .mcp.json; done",
                        "--guard-strict")
    assert result.returncode == 125 and "keeps coming back" in result.stderr
    assert not box.path(".mcp.json").exists()


def test_each_of_too_many_files_is_withheld_or_named(box):
    result = box.inside("mkdir -p .claude/hooks; for n in $(seq 520); do echo x >.claude/hooks/$n;"
                        " done")
    left = [f".claude/hooks/{path.name}" for path in box.path(".claude/hooks").iterdir()]
    named = " ".join(line for line in result.stderr.splitlines() if "too many" in line)
    assert (len(held(box)), len(left)) == (500, 20)
    assert set(left) <= set(named.replace(",", " ").split())
