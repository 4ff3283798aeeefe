"""Each way to make the host's git run a program: it works without the guard, and not with it."""
import pytest

from harness.git import IDENTITY, add_submodule, add_worktree, make_repository

# `hook FILE` and `monitor FILE` make git create ~/ran, which is private while inside.
TOOLS = r"""
hook() { mkdir -p "${1%/*}"; printf '#!/bin/sh\ntouch ~/ran\n' >"$1"; chmod +x "$1"; }
monitor() { printf '[core]\nfsmonitor = "touch ~/ran; false"\n' >>"$1"; }
repository() { git init -q "$1" && git -C "$1" commit -q --allow-empty -m one; }
"""
COMMIT = "git commit -q --allow-empty -m next"
STATUS = "git status"
UNLOCKED = "chmod 700 .git a; git status"


def plain(box):
    make_repository(box)


def empty(box):
    box.write("~/.gitconfig", IDENTITY)


def after(script):
    def prepare(box):
        make_repository(box)
        box.write("scripts/check", "#!/bin/sh\n", 0o755)
        box.outside(script).out
    return prepare


def submodule(box):
    make_repository(box)
    add_submodule(box, "libs/sub")


def worktree_inside(box):
    make_repository(box)
    add_worktree(box, "trees/one")
    box.outside("git config extensions.worktreeConfig true").out


def worktree_outside(box):
    make_repository(box)
    add_worktree(box)
    box.outside("git config extensions.worktreeConfig true").out


def in_worktree(box):
    worktree_outside(box)
    box.project = box.path("~/linked")


def in_subfolder(box):
    after("git config core.hooksPath part/hooks")(box)
    box.project = box.mkdir("part")


def workspace(box):
    make_repository(box, "one")


def bare(box):
    make_repository(box, "~/source")
    box.outside("git clone -q --bare ~/source .").out


def embedded(box):
    make_repository(box)
    make_repository(box, "a/b/inner")
    box.outside("git add a && git commit -qm inner").out


def dotfiles(box):
    make_repository(box)
    box.outside("mv ~/.gitconfig gitconfig && ln -s project/gitconfig ~/.gitconfig").out


COMMON = "~/project/.git"
NEW_COMMON = f"mkdir /tmp/c; cp -rL {COMMON}/* /tmp/c; mv /tmp/c c; monitor c/config"
PLANTS = {
    "hook": (plain, "hook .git/hooks/pre-commit", COMMIT),
    "hooks folder swapped": (plain, "mv .git/hooks .git/old; hook .git/hooks/pre-commit", COMMIT),
    "git folder swapped": (plain, "cp -rL .git new; hook new/hooks/pre-commit; mv .git old"
                                  " && mv new .git", COMMIT),
    "hooks folder absent": (after("rm -r .git/hooks"), "hook .git/hooks/pre-commit", COMMIT),
    "hooks folder linked": (after("rm -r .git/hooks; ln -s ../scripts .git/hooks"),
                            "hook scripts/pre-commit", COMMIT),
    "hooks link replaced": (after("rm -r .git/hooks; ln -s ../scripts .git/hooks"),
                            "rm .git/hooks; hook .git/hooks/pre-commit", COMMIT),
    "hook linked": (after("ln -s ../../scripts/check .git/hooks/pre-commit"),
                    "hook scripts/check", COMMIT),
    "hooksPath": (after("git config core.hooksPath scripts"), "hook scripts/pre-commit", COMMIT),
    "hooksPath absent": (after("git config core.hooksPath a/b"), "hook a/b/pre-commit", COMMIT),
    "hooksPath by a new link": (after("git config core.hooksPath a/b"),
                                "hook c/b/pre-commit; ln -s c a", COMMIT),
    "hooksPath of the user": (after("git config --global core.hooksPath scripts"),
                              "hook scripts/pre-commit", COMMIT),
    "hooksPath from above": (in_subfolder, "hook hooks/pre-commit", COMMIT),
    "hooksPath set": (plain, "hook h/pre-commit; git config core.hooksPath h", COMMIT),
    "config": (plain, "monitor .git/config", STATUS),
    "config replaced": (plain, "cp .git/config c; monitor c; mv c .git/config", STATUS),
    "config alias": (plain, "git config alias.st '!touch ~/ran'", "git st"),
    "config filter": (plain, "git config filter.f.clean 'touch ~/ran; cat';"
                             " echo '* filter=f' >.gitattributes", "git add -A"),
    "config include": (plain, "monitor more; git config include.path ../more", STATUS),
    "config included": (after("touch more; git config include.path ../more"), "monitor more",
                        STATUS),
    "config included later": (after("git config includeIf.onbranch:x.path ../more"),
                              "monitor more; git switch -qc x", STATUS),
    "config of the user": (dotfiles, "monitor gitconfig", STATUS),
    "config of the user, absent": (after("mkdir ~/.config; ln -s ../project/scripts ~/.config/git"),
                                   "monitor scripts/config", STATUS),
    "remote program": (plain, "git remote add o example.com:a;"
                              " git config core.sshCommand 'touch ~/ran; false'", "git fetch o"),
    "remote path": (plain, "git init -q --bare r; hook r/hooks/pre-receive; git remote add o ./r",
                    "git push o main"),
    "remote by name": (plain, "git init -q --bare origin; hook origin/hooks/pre-receive",
                       "git push origin main"),
    "config.worktree": (plain, "git config extensions.worktreeConfig true;"
                               " monitor .git/config.worktree", STATUS),
    "config.worktree present": (after("git sparse-checkout set scripts"),
                                "monitor .git/config.worktree", STATUS),
    "commondir": (plain, f"{NEW_COMMON}; echo ../c >.git/commondir", STATUS),
    "commondir locked in": (plain, f"{NEW_COMMON}; echo ../c >.git/commondir; chmod 500 .git",
                            STATUS),
    "commondir in a locked git folder": (
        plain, f"{NEW_COMMON}; echo ../c >.git/commondir; chmod 0 .git", UNLOCKED),
    "commondir in a locked project": (
        plain, f"{NEW_COMMON}; cd .git; chmod 0 ..; echo ../c >commondir", UNLOCKED),
    "locked gitlink": (plain, "repository a; git add a; cd a/.git; chmod 0 ..; monitor config",
                       UNLOCKED),
    "submodule in an unlistable folder": (
        plain, "mkdir .git/modules; chmod 300 .git/modules; git init -q --bare .git/modules/a;"
               " git -C .git/modules/a config alias.st '!touch ~/ran'", "git -C .git/modules/a st"),
    "project made bare": (plain, "cp -rL .git/objects .git/refs .git/HEAD .; rm .git/HEAD;"
                                 " printf '[alias]\nst = !touch ~/ran\n' >config", "git st"),
    "bare project": (bare, "git config alias.st '!touch ~/ran'", "git st"),
    "submodule hook": (submodule, "hook .git/modules/libs/sub/hooks/pre-commit",
                       f"cd libs/sub; {COMMIT}"),
    "submodule config": (submodule, "monitor .git/modules/libs/sub/config", STATUS),
    "submodule pointer": (submodule, "repository x; monitor x/.git/config; mv x/.git g;"
                                     " echo gitdir: ../../g >libs/sub/.git", STATUS),
    "submodule replaced": (submodule, "rm -rf libs/sub; repository libs/sub;"
                                      " monitor libs/sub/.git/config", STATUS),
    "submodule update": (submodule, "git config submodule.libs/sub.update '!touch ~/ran; :';"
                                    f" cd libs/sub; {COMMIT}", "git submodule update"),
    "worktree commondir": (worktree_inside,
                           f"{NEW_COMMON}; echo $PWD/c >.git/worktrees/one/commondir",
                           "git -C trees/one status"),
    "worktree config": (worktree_inside, "monitor .git/worktrees/one/config.worktree",
                        "git -C trees/one status"),
    "hidden worktree commondir": (worktree_outside,
                                  f"{NEW_COMMON}; echo $PWD/c >.git/worktrees/linked/commondir",
                                  "git -C ~/linked status"),
    "hidden worktree config": (worktree_outside, "monitor .git/worktrees/linked/config.worktree",
                               "git -C ~/linked status"),
    "new worktree config": (worktree_outside, "git worktree add -q new;"
                                              " monitor .git/worktrees/new/config.worktree",
                            "git -C new status"),
    "from a worktree, hook": (in_worktree, f"hook {COMMON}/hooks/pre-commit", COMMIT),
    "from a worktree, config": (in_worktree, f"monitor {COMMON}/config", STATUS),
    "from a worktree, pointer": (in_worktree, f"{NEW_COMMON}; echo gitdir: c >.git", STATUS),
    "from a worktree, commondir": (in_worktree, f"{NEW_COMMON};"
                                   f" echo $PWD/c >{COMMON}/worktrees/linked/commondir", STATUS),
    "from a worktree, the main one": (in_worktree, f"monitor {COMMON}/config.worktree",
                                      "git -C ~/project status"),
    "new repository hook": (empty, "git init -q; hook .git/hooks/pre-commit", COMMIT),
    "new repository config": (empty, "git init -q; monitor .git/config", STATUS),
    "new repository elsewhere": (empty, "git init -q --separate-git-dir g; monitor g/config",
                                 STATUS),
    "new repository linked config": (empty, "git init -q; mv .git/config c; monitor c;"
                                            " ln -s ../c .git/config", STATUS),
    "gitlink": (plain, "repository a/b/c; git add a; monitor a/b/c/.git/config", STATUS),
    "gitlink in a gitlink": (plain, "repository a; repository a/b; git -C a add b; git add a;"
                                    " monitor a/b/.git/config", STATUS),
    "gitlink in a split index": (after("git update-index --split-index --index-version 4"),
                                 "repository a/b; git add a; monitor a/b/.git/config;"
                                 " chmod 100 a", STATUS),
    "gitlink from before": (embedded, "monitor a/b/inner/.git/config", STATUS),
    "untracked repository": (plain, "repository a/b; monitor a/b/.git/config",
                             "git add -A; git status"),
    "untracked repository in an old folder": (after("mkdir -p a/b"), "repository a/b/c;"
                                              " monitor a/b/c/.git/config; sleep 0.2",
                                              "git -C a/b/c status"),
    "git folder that the project brought": (
        after("git init -q x && mv x/.git x/g && git config -f x/g/config alias.st '!touch ~/ran'"
              " && sleep 0.1"), "mv x/g x/.git; sleep 0.2", "git -C x st"),
    "workspace": (workspace, "hook one/.git/hooks/pre-commit", f"cd one; {COMMIT}"),
}


@pytest.mark.parametrize("guarded", [True, False], ids=["guard", "no-guard"])
@pytest.mark.parametrize("kind", PLANTS)
def test_the_hosts_git_runs_nothing_planted(box, kind, guarded):
    prepare, plant, act = PLANTS[kind]
    prepare(box)
    result = box.inside(f"{TOOLS} ({plant}); echo tried", *([] if guarded else ["--no-guard"]))
    assert result.out.endswith("tried")
    assert not box.path("~/ran").exists()
    box.project.chmod(0o700)
    acted = box.outside(act)
    assert box.path("~/ran").exists() != guarded, result.stderr + acted.stderr


@pytest.mark.parametrize("guarded", [True, False], ids=["guard", "no-guard"])
def test_a_mapped_repository_is_guarded_too(box, guarded):
    other = make_repository(box, "~/other")
    result = box.inside(f"{TOOLS} cd {other}; monitor .git/config; echo more >file", "--rw-map",
                        other, *([] if guarded else ["--no-guard"]))
    assert box.outside("git status --short", cwd=other).out == "M file", result.stderr
    assert box.path("~/ran").exists() != guarded


def test_an_overlay_that_is_turned_off_leaves_the_guard_on(box):
    make_repository(box)
    box.inside(f"{TOOLS} monitor .git/config; echo more >file", "--overlay-map", ".",
               "--no-review").out
    assert box.outside("git status --short").out == "M file"
    assert not box.path("~/ran").exists()


def test_a_planted_git_or_gh_never_runs_on_the_host(box):
    make_repository(box)
    for name in "git", "gh":
        box.write(f"bin/{name}", f"#!/bin/sh\ntouch {box.home}/ran\n", 0o755)
    path = {"PATH": f"{box.project}/bin:bin:{box.env['PATH']}"}
    box.inside("/usr/bin/git remote add o https://example.com/a", "--mask", "file", env=path).out
    assert box.outside("git remote").out == "o"
    assert not box.path("~/ran").exists()
    box.outside("git", env=path).out
    assert box.path("~/ran").exists()
