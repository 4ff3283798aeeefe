"""--review and --overlay-map, and the subcommands on a host that kept still."""
import os
import shutil

import pytest

from harness import machine
from harness.reviews import STATE, change, pending, review, tree
from harness.terminal import Terminal

GIT = "git -c user.name=T -c user.email=t@example.com"


@pytest.fixture(autouse=True)
def files(box):
    box.write("edit.txt", "one\ntwo\nthree\n")
    box.write("gone.txt", "gone\n")
    box.write("src/main.c", "int main;\n")
    box.write("src/deep/util.c", "int util;\n")


def test_changes_reach_the_host_only_by_apply(box):
    before = tree(box.project)
    run = box.inside("echo new > new.txt; echo four >> edit.txt; rm gone.txt; cat new.txt",
                     "--review")
    assert run.out == "new" and "3 changes" in run.stderr and "hutch review" in run.stderr
    assert tree(box.project) == before
    assert pending(box) == {"new.txt": "added", "edit.txt": "modified", "gone.txt": "deleted"}
    assert [line.split() for line in review(box, "list").out.splitlines()] == [
        ["modified", "-", "-", "edit.txt"], ["deleted", "-", "-", "gone.txt"],
        ["added", "-", "-", "new.txt"]]

    assert review(box, "apply").returncode == 0
    assert box.read("new.txt") == "new\n" and box.read("edit.txt").endswith("four\n")
    assert not box.path("gone.txt").exists()
    assert pending(box) == {} and tree(box.path(STATE)) == {}


def test_a_run_that_changes_nothing_leaves_nothing(box):
    run = box.inside("touch edit.txt src/main.c; echo x > t; rm t; exit 3", "--review")
    assert (run.returncode, run.stderr) == (3, "")
    assert tree(box.path(STATE)) == {}


def test_dry_run_writes_nothing(box):
    mounts = box.plan("--review", "true")["mounts"]
    assert [m["target"] for m in mounts if m["kind"] == "overlay"] == [str(box.project)]
    assert not box.path(STATE).exists()


def test_a_later_run_continues_and_discard_ends_it(box):
    before = tree(box.project)
    change(box, "echo first > new.txt; rm -r src")
    again = box.inside("cat new.txt; ls", "--review")
    assert again.out.split() == ["first", "edit.txt", "gone.txt", "new.txt"]
    assert "continuing" in again.stderr
    assert box.inside("ls").out.split() == ["edit.txt", "gone.txt", "src"]
    assert review(box, "discard").returncode == 0
    assert tree(box.project) == before and tree(box.path(STATE)) == {}
    assert change(box, "ls").split() == ["edit.txt", "gone.txt", "src"]


def test_named_paths_are_applied_or_discarded_alone(box):
    change(box, "mkdir -p a/b; echo 1 > a/b/one; echo 2 > a/b/two; echo x > src/main.c; rm *.txt")
    assert review(box, "apply", "../a/b/one", cwd="src").returncode == 0
    assert os.listdir(box.path("a/b")) == ["one"]
    assert review(box, "discard", "src/", box.path("gone.txt")).returncode == 0
    assert pending(box) == {"a/b/two": "added", "edit.txt": "deleted"}
    assert change(box, "cat src/main.c gone.txt a/b/*").split("\n") == \
        ["int main;", "gone", "1", "2"]
    typo = review(box, "apply", "a/b/tow")
    assert typo.returncode == 1 and "no change to a/b/tow" in typo.stderr


def test_a_remade_folder_loses_its_old_files_one_by_one(box):
    change(box, "rm -r src; mkdir -p src/deep; echo fresh > src/deep/new.c")
    assert pending(box) == {"src/main.c": "deleted", "src/deep/util.c": "deleted",
                            "src/deep/new.c": "added"}
    review(box, "discard", "src/main.c").out
    review(box, "apply", "src/deep/new.c").out
    assert change(box, "find src -type f | sort").split() == ["src/deep/new.c", "src/main.c"]
    review(box, "apply").out
    assert sorted(tree(box.path("src"))) == ["deep", "deep/new.c", "main.c"]


def test_a_file_of_a_deleted_folder_can_be_kept(box):
    change(box, "rm -r src")
    review(box, "discard", "src/main.c").out
    assert pending(box) == {"src/deep": "deleted", "src/deep/util.c": "deleted"}
    change(box, "rm -r src; echo file > src")
    result = review(box, "discard", "src/main.c")
    assert result.returncode == 1 and "a folder above it was replaced" in result.stderr
    review(box, "discard", "src").out
    assert pending(box) == {}


def test_modes_that_lock_the_owner_out_do_not_stop_it(box):
    box.outside("chmod 555 src/deep").out
    change(box, "mkdir shut; echo secret > shut/file; chmod 0 shut/file shut edit.txt;"
                "chmod u+w src/deep; rm src/deep/util.c; chmod u-w src/deep")
    assert "+secret" in review(box, "diff").out
    review(box, "apply").out
    after = tree(box.project)
    assert after["shut"] == ("0o40000", None) and after["shut/file"] == ("0o100000", b"secret\n")
    assert after["src/deep"][0] == "0o40555" and "src/deep/util.c" not in after


def test_times_attributes_and_holes_survive(box):
    os.setxattr(box.path("edit.txt"), "user.note", b"mine")
    change(box, "echo more >> edit.txt; touch -d @1000000000 edit.txt;"
                "echo start > sparse; truncate -s 500G sparse")
    assert "Binary files" in review(box, "diff", "sparse").out
    review(box, "apply").out
    assert box.path("edit.txt").stat().st_mtime == 1000000000
    assert os.listxattr(box.path("edit.txt")) == ["user.note"]
    sparse = box.path("sparse").stat()
    assert sparse.st_size == 500 << 30 and sparse.st_blocks < 1000


def test_the_diff_is_a_patch_that_git_applies(box):
    box.write("with space", "a\nb")
    box.link("link", "edit.txt")
    box.outside("cp -a . ../copy").out
    change(box, r"""sed -i s/two/2/ edit.txt; rm gone.txt; chmod +x src/main.c; : > empty
                    printf 'a\r\nc' > 'with space'; echo x > "$(printf 'q"\t\377')"
                    ln -sf nowhere link; ln -sf ../main.c src/deep/util.c""")
    box.outside("hutch review diff > ../patch && cd ../copy && git apply ../patch").out
    assert "-two\n+2\n" in box.read("~/patch")
    review(box, "apply").out
    assert tree(box.path("~/copy")) == tree(box.project)


def test_names_and_text_cannot_act_on_the_terminal(box):
    change(box, r"""printf '\033]52;c;eA==\a\tend\n' > "$(printf 'a\033[2J\nb')" """)
    for verb, shown in [("list", rb"a\x1b[2J\x0ab"), ("diff", b"+\\x1b]52;c;eA==\\x07\tend")]:
        terminal = Terminal(box, "hutch", "review", verb, env={"PAGER": "", "NO_COLOR": "1"})
        assert terminal.wait() == 0
        assert shown in terminal.output and b"\033" not in terminal.output


@pytest.mark.parametrize("arguments, cwd", [([], "."), ([], "src"),
                                            (["--project", "../project"], "~/other")])
def test_a_diff_program_in_the_project_never_runs(box, arguments, cwd):
    planted = box.write("bin/diff", "#!/bin/sh\ntouch ~/ran\n", 0o755)
    change(box, "echo four >> edit.txt")
    box.env["PATH"] = f"{planted.parent}:{box.env['PATH']}"
    assert "+four" in review(box, "diff", *arguments, cwd=box.mkdir(cwd)).out
    assert not box.path("~/ran").exists()
    box.outside("diff").out
    assert box.path("~/ran").exists()


def test_guarded_files_wait_until_they_are_named(box):
    holds = ["--review-hold", "hooks/**", "--review-hold", ".tool/settings"]
    change(box, "mkdir hooks sub; echo x | tee hooks/a hooks/b sub/.hutch.json plain;"
                "ln -s sub .tool", *holds)
    change(box, "true")
    for arguments in [[], ["."], ["sub"]]:
        result = review(box, "apply", *arguments)
        assert result.returncode == 1 and "sub/.hutch.json is not applied: it is held" in \
            result.stderr
    assert box.path("plain").exists()
    assert pending(box) == dict.fromkeys(["hooks/a", "hooks/b", "sub/.hutch.json", ".tool"],
                                         "added held")
    review(box, "apply", "hooks/a", "sub/.hutch.json").out
    assert os.listdir(box.path("hooks")) == ["a"]
    review(box, "apply", "hooks", ".tool").out
    assert pending(box) == {}


def test_a_planted_git_hook_does_not_reach_the_host_unnamed(box):
    commit = f"{GIT} commit -q --allow-empty -m any"
    box.outside("git init -q .").out
    change(box, "printf '#!/bin/sh\\ntouch ~/ran' > .git/hooks/pre-commit; chmod +x .git/hooks/*")
    assert review(box, "apply", ".git").returncode == 1
    box.outside(commit).out
    assert not box.path("~/ran").exists()
    review(box, "apply", ".git/hooks/pre-commit").out
    box.outside(commit).out
    assert box.path("~/ran").exists()


def test_overlay_map_keeps_another_folder_for_review(box):
    box.write("~/notes/todo", "old\n")
    script = "echo new > ~/notes/todo && echo direct > edit.txt"
    box.inside(script, "--overlay-map", "~/notes").out
    assert (box.read("~/notes/todo"), box.read("edit.txt")) == ("old\n", "direct\n")
    assert pending(box) == {str(box.path("~/notes/todo")): "modified"}
    review(box, "apply", "../notes").out
    assert box.read("~/notes/todo") == "new\n"


def test_reviews_of_other_projects_can_be_found_and_cleared(box):
    change(box, "echo x > new")
    other = box.mkdir("~/other")
    assert pending(box, cwd=other) == {}
    assert pending(box, "--all", cwd=other) == {str(box.path("new")): "added"}
    shutil.rmtree(box.project)
    review(box, "apply", "--project", "../project", cwd=other).refused("no longer a folder")
    review(box, "discard", "--project", "../project", cwd=other).out
    assert tree(box.path(STATE)) == {}


def test_a_live_review_can_be_read_but_not_changed(box):
    session = box.session("--review")
    session.run("rm -r src; mkdir src; echo x > src/new").out
    assert pending(box, "src/new", "src/main.c") == {"src/new": "added", "src/main.c": "deleted"}
    for arguments in [["--review", "true"], ["review", "apply"], ["review", "discard"]]:
        box.hutch(*arguments).refused("in use")
    assert session.run("ls src").out == "new"
    session.end()
    review(box, "apply").out
    assert os.listdir(box.path("src")) == ["new"]


def test_a_bottomless_tree_is_refused_and_can_be_discarded(box):
    dig = "import os\nfor _ in range(3000): os.mkdir('d'); os.chdir('d')"
    box.hutch("--review", "/usr/bin/python3", "-c", dig).out
    assert change(box, "ls d") == "d"
    result = review(box, "apply")
    assert result.returncode == 1 and "nested too deeply" in result.stderr
    box.outside("ulimit -n 1024; hutch review discard").out
    assert tree(box.path(STATE)) == {}


def test_folders_that_cannot_be_overlaid_are_refused(box):
    box.hutch("--overlay-map", "edit.txt", "true").refused("not a folder")
    box.mkdir("~/.local")
    box.hutch("--overlay-map", "~/.local", "true").refused("overlaps")
    machine.mount("tmpfs", box.path("src/deep"), "tmpfs")
    box.hutch("--review", "true").refused("has a mount inside", "src/deep")


def test_a_project_may_ask_for_review_but_not_undo_lockdown(box):
    box.write(".hutch.json", {"review": True})
    assert box.inside("echo x > new && cat new").out == "x"
    assert not box.path("new").exists()
    assert box.inside("echo x > other || echo refused", "--lockdown").out == "refused"


def test_help_changes_nothing(box):
    change(box, "echo x > new")
    for arguments in [["--help"], ["discard", "--help"]]:
        assert "apply [--force]" in review(box, *arguments).out
    assert pending(box) == {"new": "added"}


@pytest.mark.parametrize("arguments, words", [
    (["merge"], "use list, diff"), (["apply", "--force"], "name the paths"),
    (["discard", "--all"], "no option --all"), (["discard", ""], "not a path")])
def test_a_wrong_call_changes_nothing(box, arguments, words):
    change(box, "echo x > new")
    review(box, *arguments).refused(words)
    assert pending(box) == {"new": "added"}
