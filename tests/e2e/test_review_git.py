"""`hutch review` in a git repository, with work going on on both sides."""
import json
import os

import pytest

from harness.git import make_repository
from harness.reviews import STATE, both, change, git, healthy, pending, review, rows, tree

LINES = "".join(f"line {number}\n" for number in range(1, 41))
WHEN = pytest.mark.parametrize("when", ["during", "after"])


@pytest.fixture(autouse=True)
def repository(box):
    make_repository(box)
    box.write("README", LINES)
    box.write(".gitignore", "node_modules/\n")
    box.outside("git add . && git commit -qm two").out


@WHEN
def test_gc_inside_and_pack_refs_outside_keep_every_ref(box, when):
    both(box, "git gc -q; git branch inside", "git branch outside; git tag v1; git pack-refs --all",
         when)
    review(box, "apply").out
    assert git(box, "for-each-ref --format='%(refname:short)'").split() == \
        ["inside", "main", "outside", "v1"]
    assert healthy(box) == "" and tree(box.path(STATE)) == {}


def test_a_ref_that_the_host_packs_meanwhile_is_not_taken_for_deleted_or_moved(box):
    box.outside("git branch old; git pack-refs --all; git commit -q --allow-empty -m three").out
    both(box, "git branch -qD old", "git pack-refs --all", "during")
    assert change(box, "git branch --format='%(refname:short) %(subject)'") == "main three"
    review(box, "apply").out
    assert git(box, "branch --format='%(refname:short) %(subject)'") == "main three"


@WHEN
def test_a_commit_on_each_side_leaves_the_sandboxs_on_a_branch_to_merge(box, when):
    both(box, "mkdir d; echo a | tee d/new >> file; git add .; git commit -qm inside",
         "echo b >> README; git commit -qam outside", when)
    assert ["modified", "conflict", "-", "branch main"] in rows(box)
    result = review(box, "apply")
    assert result.returncode == 0 and "git merge hutch/main" in result.stderr
    assert git(box, "log -1 --format=%s") == "outside" and healthy(box) == ""
    assert pending(box) == {}
    git(box, "merge -q --no-edit hutch/main")
    assert (box.read("file"), box.read("d/new")) == ("one\na\n", "a\n")


def test_uncommitted_work_on_top_of_such_a_commit_waits_for_the_merge(box):
    both(box, "echo a >> file; git commit -qam inside; echo b >> file;"
              "echo c > staged; git add staged",
         "echo b >> README; git commit -qam outside", "after")
    for _ in range(2):
        result = review(box, "apply")
        assert result.returncode == 1 and "merge those and apply again" in result.stderr
        assert healthy(box) == ""
    git(box, "merge -q --no-edit hutch/main")
    review(box, "apply").out
    assert box.read("file") == "one\na\nb\n" and healthy(box) == "M file\nA  staged"


@WHEN
def test_status_on_the_host_is_no_conflict(box, when):
    both(box, "echo a | tee -a file >> README; git commit -qam inside", "touch README; git status",
         when)
    review(box, "apply").out
    assert git(box, "log -1 --format=%s") == "inside" and healthy(box) == ""
    assert pending(box) == {}


def test_status_and_gc_inside_leave_nothing_pending(box):
    assert box.inside("touch file; git status -s; git gc -q", "--review").stderr == ""
    assert tree(box.path(STATE)) == {}


@WHEN
def test_changes_in_different_places_are_merged(box, when):
    both(box, "sed -i 's/line 2$/inside/' README", "sed -i 's/line 35/outside/' README", when)
    assert pending(box) == {"README": "modified"}
    assert "outside" not in review(box, "diff").out
    assert "merged README" in review(box, "apply").stderr
    assert box.read("README") == LINES.replace("line 2\n", "inside\n").replace("line 35", "outside")
    assert pending(box) == {}


def test_a_later_run_does_not_take_the_hosts_commit_for_the_base(box):
    both(box, "sed -i 's/line 2$/inside/' README",
         "sed -i 's/line 2$/outside/' README; git commit -qam outside", "during")
    change(box, "true")
    assert review(box, "apply").returncode == 1
    assert healthy(box) == "" and pending(box) == {"README": "modified conflict"}


def test_a_conflict_keeps_head_index_and_files_together(box):
    both(box, "echo inside | tee file new >> README; git add .; git commit -qm inside",
         "echo outside > file", "after")
    before = tree(box.project)
    result = review(box, "apply")
    assert result.returncode == 1 and "file is not applied" in result.stderr
    assert {path: was for path, was in before.items() if not path.startswith(".git/")} == \
        {path: now for path, now in tree(box.project).items() if not path.startswith(".git/")}
    assert git(box, "log -1 --format=%s") == "two" and healthy(box) == "M file"
    assert git(box, "log -1 --format=%s hutch/main") == "inside"
    review(box, "apply", "--force", "file").out
    review(box, "apply").out
    assert git(box, "branch --format='%(refname:short) %(subject)'") == "main inside"
    assert healthy(box) == "" and pending(box) == {}


def test_what_the_host_staged_stays_staged(box):
    both(box, "echo a >> file; git commit -qam inside", "echo b > mine; git add mine", "after")
    review(box, "apply").out
    assert healthy(box) == "A  mine"
    both(box, "echo c >> file; git commit -qam again",
         "cp file t; echo only-staged > file; git add file; mv t file", "after")
    assert "you have staged another version of file" in review(box, "apply").stderr
    assert git(box, "show :file") == "only-staged"


def test_a_file_that_was_only_announced_is_not_staged(box):
    git(box, "config filter.f.clean 'touch ~/ran'")
    change(box, "echo a >'new *'; : >'new empty'; echo {} >.mcp.json; git add -N .;"
                "git add 'new empty'; echo '* filter=f' >.gitattributes")
    assert review(box, "apply").returncode == 1 and not box.path("~/ran").exists()
    box.path(".gitattributes").unlink()
    assert git(box, "status --porcelain -z").split("\0") == ["A new *", "A  new empty", ""]
    assert git(box, "diff --cached --name-only") == "new empty"


def test_a_branch_named_as_in_git_gets_its_path_as_a_hint(box):
    change(box, "git branch topic")
    result = review(box, "discard", "topic")
    assert result.returncode == 1 and "for that ref, name .git/refs/heads/topic\n" in result.stderr
    assert "discarded 1 change" in review(box, "discard", ".git/refs/heads/topic").stderr


def test_a_held_file_stays_pending_and_blocks_nothing(box):
    change(box, "echo '{}' > .mcp.json; echo a >> file; git add .; git commit -qm inside")
    assert review(box, "apply").returncode == 1
    assert git(box, "log -1 --format=%s") == "inside" and healthy(box) == "D .mcp.json"
    assert pending(box) == {".mcp.json": "added held"}
    review(box, "apply", ".mcp.json").out
    assert healthy(box) == ""


@pytest.mark.parametrize("hide", [
    "git switch -qc topic; git commit -qm inside; git switch -q main", "git stash -q", "rm -r a",
    "git commit -qm inside; git update-ref refs/remotes/origin/main @; git reset -q --hard @~"])
def test_a_guarded_file_that_only_git_has_is_named(box, hide):
    change(box, f"mkdir a; echo '{{}}' > a/.mcp.json; git add .; {hide}")
    for verb in ["list", "apply"]:
        assert "change a/.mcp.json, which the host may run" in review(box, verb).stderr


def test_a_false_copy_of_the_hosts_object_does_not_hide_a_guarded_file(box):
    box.outside("echo '{}' > plain; git add plain; git commit -qm three").out
    change(box, """file() { echo .git/objects/$(git rev-parse $1 | sed 's|..|&/|'); }
                   git switch -qc topic; echo '{}' > .mcp.json; git add .; git commit -qm inside
                   git rm -q file; twin=$(git commit-tree -m twin $(git write-tree))
                   git switch -qf main
                   cp -f $(file $twin) $(file main)""")
    assert "change .mcp.json" in review(box, "apply").stderr
    assert healthy(box) == ""


@pytest.mark.parametrize("how", ["--merge", "--apply"])
def test_a_branch_that_the_host_is_rebasing_does_not_move(box, how):
    box.outside("git switch -qc base; echo a > file; git commit -qam base; git switch -q main;"
                "echo b > file; git commit -qam three").out
    both(box, "git commit -q --allow-empty -m inside", f"! git rebase {how} base", "after")
    review(box, "apply").out
    git(box, "rebase --abort")
    assert git(box, "log -1 --format=%s hutch/main") == "inside" and healthy(box) == ""


def test_the_sandbox_finishes_the_hosts_rebase(box):
    box.outside("git switch -qc base; echo a > file; git commit -qam base; git switch -q main;"
                "echo b > file; git commit -qam three; ! git rebase base").out
    change(box, "echo both > file; git add file; GIT_EDITOR=true git rebase --continue")
    review(box, "apply").out
    assert git(box, "log --format=%s").split() == ["three", "base", "two", "one"]
    assert git(box, "branch --show-current") == "main" and healthy(box) == ""
    assert not box.path(".git/rebase-merge").exists() and pending(box) == {}


def test_what_an_unfinished_rebase_or_pick_would_run_is_held(box):
    names = ["rebase-merge/git-rebase-todo", "rebase-merge/strategy", "sequencer/opts"]
    change(box, f"cd .git; mkdir rebase-merge sequencer; echo x | tee {' '.join(names)}")
    assert review(box, "apply").returncode == 1
    assert pending(box) == {f".git/{name}": "added held" for name in names}


def test_the_sandbox_cannot_drop_what_an_earlier_apply_kept(box):
    change(box, "git commit -q --amend -m amended")
    review(box, "apply").out
    change(box, "git update-ref -d $(git for-each-ref --format='%(refname)' refs/hutch); git tag t")
    review(box, "apply").out
    assert git(box, "for-each-ref --format='%(subject)' refs/hutch") == "two"


def test_stashes_tags_and_a_switch_arrive(box):
    box.outside("for n in 1 2; do echo $n > file; git stash -qm old$n; done; git tag gone").out
    both(box, "git stash drop -q stash@{1}; git tag -d gone; git switch -qc topic;"
              "git tag -am note v1; for n in 1 2; do echo n$n > file; git stash -qm new$n; done",
         "echo h > file; git stash -qm host", "after")
    assert change(box, "git stash list --format=%s | cut -d' ' -f3").split() == \
        ["new2", "new1", "host", "old2"]
    review(box, "apply").out
    assert git(box, "stash list --format=%s | cut -d' ' -f3").split() == \
        ["new2", "new1", "host", "old2"]
    assert (git(box, "describe"), git(box, "tag"), git(box, "branch --show-current")) == \
        ("v1", "v1", "topic")
    assert git(box, "for-each-ref --format='%(subject)' refs/hutch") == "On main: old1"
    assert healthy(box) == ""


def test_a_branch_that_the_host_moved_is_not_deleted(box):
    git(box, "branch topic")
    both(box, "git branch -qD topic", "git branch -f topic HEAD~", "after")
    assert "branch topic changed here too" in review(box, "apply").stderr
    assert git(box, "log -1 --format=%s topic") == "one"


def test_the_list_and_the_diff_are_made_to_be_read(box):
    change(box, "git mv README DOC; echo more >> DOC; git commit -qam 'Rename it';"
                "mkdir -p node_modules/a; cd node_modules/a; seq 3000 | xargs touch; echo 1234 > 1")
    listed = rows(box)
    assert listed[0][0] == "commit" and listed[0][3].endswith(" Rename it")
    assert listed[1:] == [["modified", "-", "-", "branch main"],
                          ["renamed", "-", "-", "README -> DOC"],
                          ["added", "-", "-", "node_modules/  (ignored: 3000 files, 5 bytes)"]]
    patch = review(box, "diff").out
    assert "Rename it" in patch and "rename from README" in patch and len(patch.splitlines()) < 20
    assert review(box, "diff", "--stat").out.splitlines()[-2:] == \
        [" README -> DOC |    1 +", " 1 file changed, 1 insertion(+), 0 deletions(-)"]
    assert len(rows(box, "node_modules")) == 3002
    everything = json.loads(review(box, "list", "--json").out)
    assert sum(row["path"].startswith("node_modules") for row in everything["changes"]) == 3002
    assert [commit["subject"] for commit in everything["commits"]] == ["Rename it"]
    review(box, "apply").out
    assert len(tree(box.path("node_modules"))) == 3001 and healthy(box) == ""


def test_an_ignored_folder_hides_nothing_that_matters(box):
    box.write(".git/info/exclude", "dist/\ncache/*\n!cache/kept\nold/\n")
    box.write("dist/tracked")
    box.outside("git add -f dist; git commit -qm dist; echo was/ >> .gitignore").out
    change(box, "echo 'node_modules/\nsecret/' > .gitignore; mkdir secret node_modules cache was;"
                "for d in secret node_modules cache was dist; do touch $d/a $d/b $d/c $d/d; done;"
                "echo x | tee dist/tracked cache/kept node_modules/forced > node_modules/.mcp.json;"
                "git add -f node_modules/forced")
    listed = [row[3] for row in rows(box)]
    assert {"secret/a", "was/a", "cache/kept", "dist/tracked", "node_modules/forced",
            "node_modules/.mcp.json"} < set(listed)
    assert not {"node_modules/a", "dist/a"} & set(listed)


@pytest.mark.parametrize("spoil", [
    "f=.git/objects/$(git rev-parse HEAD:file | sed 's|..|&/|'); rm -f $f",
    "f=.git/objects/$(git rev-parse HEAD:file | sed 's|..|&/|'); rm -f $f;"
    "cp .git/objects/$(echo other | git hash-object -w --stdin | sed 's|..|&/|') $f",
    "t=$(printf '040000 tree %s\\t.git\\n' $(git rev-parse HEAD:) | git mktree);"
    "git update-ref HEAD $(git commit-tree -m bad -p HEAD $t)",
], ids=["missing", "false", "dot-git"])
def test_objects_that_fail_the_check_stay_out(box, spoil):
    change(box, f"echo a >> file; git commit -qam inside; {spoil}")
    before = tree(box.project)
    result = review(box, "apply")
    assert result.returncode == 1 and "its objects could not be added" in result.stderr
    assert tree(box.project) == before


def test_nothing_that_the_repository_names_runs_on_the_host(box):
    box.write("tool", "#!/bin/sh\ntouch ~/ran; cat", 0o755)
    tool = box.path("tool")
    box.link("hooks/reference-transaction", tool)
    box.link("hooks/post-index-change", tool)
    box.write("bin/git", "#!/bin/sh\ntouch ~/ran", 0o755)
    keys = "filter.x.clean filter.x.smudge diff.x.textconv diff.x.command merge.x.driver " \
           "core.fsmonitor core.pager gpg.program"
    settings = f"for k in {keys}; do git config $k {tool}; done; git config core.hooksPath hooks"
    both(box, "sed -i 's/line 2$/inside/' README; git commit -qam inside; git tag v1;"
              "echo '* filter=x diff=x merge=x' | tee .gitattributes > .git/info/attributes;"
              + settings,
         "sed -i 's/line 35/outside/' README", "during")
    review(box, "apply", ".git/config", ".gitattributes", ".git/info/attributes").out
    path = {"PATH": f"{box.path('bin')}:{box.env['PATH']}"}
    for verb in ["list", "diff", "apply", "undo", "apply"]:
        review(box, verb, env=path).out
    assert not box.path("~/ran").exists()
    assert git(box, "log -1 --format=%s") == "inside"
    git(box, "tag v2")
    assert box.path("~/ran").exists()


def test_undo_takes_back_commits_and_files_and_apply_brings_them_again(box):
    def state():
        return git(box, "show-ref --head; git symbolic-ref HEAD; git ls-files -s; git status -s"), \
            {path: what for path, what in tree(box.project).items() if not path.startswith(".git/")}

    box.outside("echo mine > staged; git add staged").out
    before = state()
    change(box, "git commit -q --amend -m amended; git switch -qc topic; git rm -q README;"
                "git commit -qm inside; echo a >> file; mkdir node_modules;"
                "cd node_modules; touch a b c d e")
    review(box, "apply").out
    after = state()
    review(box, "undo").out
    assert state() == before != after
    assert review(box, "undo").returncode == 1
    git(box, "reflog expire --expire=now --all; git gc -q --prune=now")
    review(box, "apply").out
    assert state() == after and healthy(box) == "M file"


def test_undo_refuses_a_branch_that_moved_since(box):
    change(box, "echo a >> file; git commit -qam inside")
    review(box, "apply").out
    git(box, "commit -q --allow-empty -m later")
    result = review(box, "undo")
    assert result.returncode == 1 and "moved since" in result.stderr
    assert git(box, "log -1 --format=%s") == "later" and healthy(box) == ""


@pytest.mark.parametrize("command", [
    "git mv 'src/my lib' src/new", "git mv -v -- 'src/my lib/' src/new",
    "git -c a.b=c --no-pager -C src mv 'my lib' new",
    "mkdir tools; ln -s $(command -v git) tools; PATH=$PWD/tools:$PATH git mv src/my* src/new;"
    " rm -r tools"])
def test_git_mv_renames_a_folder_that_the_host_has(box, command):
    box.write("src/my lib/deep/code", LINES)
    box.outside("git add . && git commit -qm three && echo x > 'src/my lib/untracked'").out
    plain = box.hutch("--review", "sh", "-c", f"PATH=/usr/bin:/bin; {command}")
    assert "Invalid cross-device link" in plain.stderr
    change(box, f"set -e; {command}; git commit -qm moved")
    review(box, "apply").out
    assert healthy(box) == "?? src/new/untracked"
    assert box.outside("ls src").out == "new" and box.read("src/new/deep/code") == LINES


def test_a_git_mv_that_does_nothing_copies_nothing(box):
    box.write("src/code", LINES)
    box.outside("git add . && git commit -qm three").out
    said = change(box, "git mv -n src new; git mv src README 2>&1 || git log --grep mv src")
    assert "Renaming src to new" in said and "fatal" in said
    assert tree(box.path(STATE)) == {}


def test_a_later_run_commits_what_the_host_committed_in_between(box):
    change(box, "sed -i 's/^line 2$/two/' README; chmod +x README")
    box.outside("sed -i 's/^line 39$/fix/' README; git commit -qam fix").out
    change(box, "git commit -qam inside")
    review(box, "apply").out
    assert healthy(box) == "" and os.access(box.path("README"), os.X_OK)
    assert git(box, "show HEAD:README").count("line") == 38


def test_a_commit_that_takes_back_the_hosts_unawares_waits(box):
    session = box.session("--review")
    session.run("exec 3<README; sleep 600 >/dev/null 2>&1 &").out  # so the kernel remembers it
    box.outside("sed -i 's/^line 39$/fix/' README; git commit -qam fix").out
    session.run("echo a >>file; git commit -qam inside").out
    assert session.run("git show HEAD:README").out == LINES.strip()
    session.end()
    result = review(box, "apply")
    assert result.returncode == 1 and "did not see your commit's change to README" in result.stderr
    assert git(box, "log -1 --format=%s") == "fix"
    git(box, "merge -q hutch/main && git checkout HEAD~ README")
    review(box, "apply").out
    assert "fix" in box.read("README") and pending(box) == {}


@pytest.mark.parametrize("discarded", [True, False], ids=["discarded", "put back inside"])
def test_what_only_the_commits_change_is_named(box, discarded):
    change(box, "echo a >>file; echo b >>README; git commit -qam inside")
    assert "also change" not in review(box, "list").stderr
    if discarded:
        review(box, "discard", "README").out
    else:
        change(box, "git show HEAD~:README >README")
    assert "# only in commits: README\n" in review(box, "diff").out
    for verb in "list", "apply":
        assert "commits also change README, which" in review(box, verb).stderr


@pytest.mark.parametrize("inside, outside, expected", [
    ("s/^debug$/line 20/", "s/^line 39$/mine/", {"mine"}),
    ("s/^line 2$/two/", "s/^debug$/line 20/", {"two"})])
def test_an_edit_from_before_the_run_is_part_of_the_base(box, inside, outside, expected):
    box.write("README", LINES.replace("line 20", "debug"))
    both(box, f"sed -i '{inside}' README", f"sed -i '{outside}' README", "during")
    review(box, "apply").out
    assert set(box.read("README").splitlines()) - set(LINES.splitlines()) == expected


def test_harmless_settings_are_merged_and_others_keep_the_file_held(box):
    both(box, "git remote add o https://example.com/a; git config branch.main.remote o",
         "git config branch.mine.remote origin", "after")
    review(box, "apply").out
    assert [git(box, f"config branch.{name}.remote") for name in ("main", "mine")] == [
        "o", "origin"]
    for setting in "core.pager evil", "core.bare true":
        change(box, f"git config user.name Inside; git config {setting}")
        assert review(box, "apply").returncode == 1
        assert pending(box) == {".git/config": "modified held"}
        review(box, "discard").out


@pytest.mark.parametrize("committed", [True, False])
def test_a_linked_worktree_catches_up_only_where_its_head_does(box, committed):
    git(box, "worktree add -q ../side")
    edit = "sed -i 's/^line {0}$/changed/' README; git commit {1} -qam {0}"
    box.inside(edit.format(2, "" if committed else "--dry-run"), "--review", cwd="~/side").out
    box.outside(edit.format(39, ""), cwd="~/side").out
    assert box.inside("grep -c changed README", "--review", cwd="~/side").out == (
        "1" if committed else "2")


def test_git_finds_a_repository_that_begins_above_the_review(box):
    assert box.inside("git log -1 --format=%s", "--review", "--rw-map=..",
                      cwd=box.mkdir("src")).out == "two"


@pytest.mark.parametrize("words", [["review", "discard"], ["review", "apply"], ["trust"],
                                   ["allow", "example.com", "--save"]])
def test_a_command_that_would_act_refuses_a_dry_run(box, words):
    change(box, "echo a >>file")
    box.hutch("--dry-run", *words).refused("has no --dry-run")
    assert pending(box) == {"file": "modified"}
