"""The git plugin: the user's settings, masked files, and repositories outside the project."""
import pytest

from harness.git import IDENTITY, add_submodule, add_worktree, make_repository

COMMIT = "echo two >>file && git commit -qam two"


def inside_config(box, *options, **more):
    return box.hutch(*options, "git", "config", "--global", "--includes", "--list", **more).out


def subject(box, revision="HEAD", **options):
    return box.run("git", "log", "-1", "--format=%s", revision, **options).out


def sources(plan):
    return [mount["source"] for mount in plan["mounts"] if mount["by"] == "git"
            and mount["kind"] == "bind"]


def test_a_commit_has_the_users_name(box):
    make_repository(box)
    result = box.inside(COMMIT)
    assert (result.returncode, result.stderr) == (0, "")
    assert box.outside("git log -1 --format='%s %an %ae'").out == "two Test User tester@example.com"
    assert box.inside("git config user.name || echo none", "--no-git").out == "none"


def test_settings_come_through_includes_and_links(box):
    box.write("~/dotfiles/gitconfig", '[include]\npath = ~/dotfiles/more\npath = ~/absent\n'
                                      '[alias]\nhello = "!echo \\"a;b\\""\n')
    box.write("~/dotfiles/more", "[include]\npath = name\n")
    box.write("~/dotfiles/name", "[user]\nname = Included\n")
    box.link("~/.gitconfig", "dotfiles/gitconfig")
    box.write("~/.config/git/config", "[user]\nname = Weaker\nemail = xdg@example.com\n")
    script = "git config user.name; git config user.email; git hello"
    assert box.inside(script).out == box.outside(script).out == "Included\nxdg@example.com\na;b"
    assert box.inside("ls ~/dotfiles 2>/dev/null || echo hidden").out == "hidden"


@pytest.mark.parametrize("condition, holds", [
    ("gitdir:~/project/", True), ("gitdir:~/project/.git", True), ("gitdir:project/", True),
    ("gitdir:./project/", True), ("gitdir:~/pro*/", True), ("gitdir/i:~/PROJECT/", True),
    ("gitdir:~/PROJECT/", False), ("gitdir:~/other/", False), ("gitdir:~/project", False),
    ("gitdir:~/project/.git/", False), ("onbranch:main", True), ("onbranch:main/", False),
    ("hasconfig:remote.*.url:https://example.com/**", True), ("unknown:x", False),
    ("hasconfig:remote.*.url:https://other.example/**", False)])
def test_conditional_includes_hold_where_they_do_for_git(box, condition, holds):
    box.write("~/.gitconfig", IDENTITY + f'[includeIf "{condition}"]\npath = work\n')
    box.write("~/work", "[user]\nemail = work@example.com\n")
    make_repository(box)
    box.outside("git remote add origin https://example.com/a/b.git").out
    expected = "work@example.com" if holds else "tester@example.com"
    assert box.outside("git config user.email").out == expected
    assert box.inside("git config user.email").out == expected


def test_a_file_saved_on_windows_reads_the_same(box):
    box.write("~/.gitconfig", '\ufeff; mine\r\n\r\n[USER]\r\n\tName = "A B" # me\r\n')
    assert inside_config(box) == "user.name=A B"


def test_the_hosts_choice_of_file_is_followed(box):
    box.write("~/.gitconfig", IDENTITY)
    chosen = box.write("~/chosen", "[user]\nname = Chosen\n")
    for options in [], ["--inherit-env"]:
        assert inside_config(box, *options, env={"GIT_CONFIG_GLOBAL": chosen}) == "user.name=Chosen"


@pytest.mark.parametrize("text", ["[user\n", "[include]\npath = .gitconfig\npath = .gitconfig\n"])
def test_a_broken_file_is_named_and_left_out(box, text):
    box.write("~/.gitconfig", text)
    result = box.inside("echo ran")
    assert result.out == "ran" and ".gitconfig is left out" in result.stderr


def test_credentials_stay_outside(box):
    box.write("~/.gitconfig", IDENTITY + """
        [credential]
        helper = "!echo password=SECRET"
        [http "https://example.com"]
        extraHeader = Authorization: Basic SECRET
        [url "https://SECRET@example.com/"]
        insteadOf = https://example.com/
        [url "https://example.com/"]
        insteadOf = ex:
        [github]
        token = SECRET
        [sendemail]
        smtpPass = SECRET
        [alias]
        up = push https://me:SECRET@example.com/a.git
        call = !curl -H 'Authorization: token SECRET' example.com
        """)
    assert box.outside("git config --global --list | grep -c SECRET").out == "7"
    listed = inside_config(box)
    assert "url.https://example.com/.insteadof=ex:" in listed and "SECRET" not in listed
    assert box.inside("grep -rs SECRET ~ /run || echo none").out == "none"


def test_a_token_in_the_repository_is_pointed_out(box):
    make_repository(box)
    box.outside("git remote add origin https://me@example.com/a.git").out
    assert box.hutch("true").stderr == ""
    box.outside("git remote set-url origin https://me:SECRET@example.com/a.git").out
    errors = box.hutch("true").stderr
    assert "can read a credential" in errors and "SECRET" not in errors


def test_settings_that_cannot_work_inside_are_left_out(box):
    make_repository(box)
    box.write("~/.gitconfig", IDENTITY + '[commit]\ngpgSign = true\n'
              '[url "git@example.com:"]\ninsteadOf = https://example.com/\n')
    assert box.inside(f"{COMMIT} && git ls-remote --get-url https://example.com/a").out == \
        "https://example.com/a"


def test_global_settings_made_inside_stay_inside(box):
    box.write("~/.gitconfig", IDENTITY)
    assert box.inside("git config --global a.b c && git config a.b").out == "c"
    assert box.read("~/.gitconfig") == IDENTITY


def test_a_mapped_file_is_used_whole(box):
    make_repository(box)
    box.write("~/.gitconfig", IDENTITY + "[own]\nkey = value\n")
    box.write(".env", "SECRET")
    assert box.inside("git config own.key; git status --short", "--map", "~/.gitconfig",
                      "--mask", ".env").out == "value"


@pytest.mark.parametrize("name", ["~/.config/git/ignore", "~/.ignore-these"])
def test_ignore_rules_come_along(box, name):
    make_repository(box)
    box.write("~/dotfiles/ignore", "*.swp\n")
    box.link(name, box.path("~/dotfiles/ignore"))
    if "these" in name:
        box.run("git", "config", "--global", "core.excludesFile", name).out
    box.write("a.swp")
    assert box.inside("git status --short").out == ""
    assert box.inside("git status --short", "--no-git").out == "?? a.swp"


def test_a_link_in_the_project_brings_no_other_file(box):
    box.write("~/.gitconfig", "[core]\nexcludesFile = ~/.ignore\n")
    box.link("~/.ignore", "project/ignore")
    box.link("ignore", box.write("~/private", "SECRET"))
    result = box.inside("grep -rs SECRET /run || echo none")
    assert result.out == "none" and "can change the link" in result.stderr


@pytest.mark.parametrize("options", [[], ["--map", "."], ["--lockdown", "--git"]])
@pytest.mark.parametrize("key", ["commit.template", "core.excludesFile", "core.attributesFile",
                                 "gpg.ssh.allowedSignersFile"])
def test_no_settings_link_in_the_project_is_followed_out(box, options, key):
    box.run("git", "config", "--global", key, ".gitmessage").out
    box.link(".gitmessage", box.write("~/.ssh/id_ed25519", "SECRET"))
    result = box.inside(f"grep -rs SECRET /run ~ $(git config {key}) || echo none", *options)
    assert result.out == "none" and ".gitmessage is left out" in result.stderr


def test_a_setting_that_the_project_holds_brings_no_file(box):
    box.write("~/.gitconfig", "[include]\npath = ~/project/settings\n")
    box.write("settings", "[commit]\ntemplate = ~/private\n")
    box.write("~/private", "SECRET")
    result = box.inside("grep -rs SECRET /run || echo none")
    assert result.out == "none" and "private is left out" in result.stderr


def test_a_template_in_the_project_works_and_a_mask_holds_for_it(box):
    box.write("~/.gitconfig", "[commit]\ntemplate = .gitmessage\n")
    box.link(".gitmessage", box.write("text", "Subject"))
    script = 'cat "$(git config commit.template)"'
    assert box.inside(script).out == "Subject"
    assert box.inside(script, "--mask", "text").out == ""


@pytest.mark.parametrize("option", ["--mask", "--deny-path"])
def test_add_and_stash_pass_over_masked_files(box, option):
    make_repository(box)
    box.write("~/.config/git/ignore", "*.swp")
    secrets = [".env", "deep/a [b]*.pem", "line\nbreak .pem", "keys/one"]
    for name in secrets:
        box.write(name, "SECRET")
    masks = [option, ".env", option, "**/*.pem", option, "keys"]
    result = box.inside("echo x >new && touch a.swp && git stash -qu && test ! -e new"
                        " && git stash pop >/dev/null && git add -A && git status -s", *masks)
    assert (result.out, result.stderr) == ("A  new", "")
    assert [box.read(name) for name in secrets] == ["SECRET"] * 4
    assert box.inside("git stash -qu", "--no-git", *masks).returncode != 0


def test_masks_hold_in_a_submodule_and_in_a_new_repository(box):
    box.write("~/.gitconfig", IDENTITY)
    box.write(".env", "SECRET")
    assert box.inside("git init -q && git status --short", "--mask", ".env").out == ""
    add_submodule(box)
    box.write("sub/key.pem", "SECRET")
    box.write("sub/.env")
    assert box.inside("git -C sub status --short", "--mask", "./.env", "--mask",
                      "sub/key.pem").out == "?? .env"


@pytest.mark.parametrize("index", ["--index-version 2", "--index-version 4", "--split-index"])
def test_a_tracked_mask_that_git_cannot_keep_warns(box, index):
    make_repository(box)
    for name in "a.pem", "b.pem", "denied", "keys/one", "keys/two", "keys.txt":
        box.write(name, "SECRET")
    box.write(".gitattributes", "a.* filter=git-crypt\n")
    box.outside(f"git add -A && git commit -qm keys && git update-index {index}").out
    box.write(".env", "SECRET")
    result = box.hutch("--mask", ".env", "--mask", "*.pem", "--mask", "keys", "--deny-path",
                       "denied", "--quiet", "true")
    assert [line.split()[2] for line in result.stderr.splitlines()] == \
        [f"{box.project}/{name}" for name in ("a.pem", "denied", "keys")]
    assert "masked but tracked" in result.stderr


@pytest.mark.parametrize("commit", [COMMIT, "echo two >>file && git add -A && git commit -qm two"])
def test_a_tracked_masked_file_is_committed_unchanged(box, commit):
    make_repository(box)
    names = ["config.yml", 'deep/a "b" [c]\\\'é.yml']
    for name in names:
        box.write(name, "committed\n")
    box.outside("git add -A && git commit -qm config").out
    box.write("config.yml", "the user's own edit\n")
    result = box.inside(f"{commit} && git status --short && cat config.yml", "--mask", "**/*.yml")
    assert result.out == "" and "commits leave it as it is" in result.stderr
    assert box.outside("git show --format= --name-only").out == "file"
    assert box.outside("git status --short").out == "M config.yml"


@pytest.mark.parametrize("option", ["--mask", "--deny-path"])
def test_git_passes_over_tracked_masks_that_the_user_marked(box, option):
    make_repository(box)
    box.write("config.yml", "SECRET")
    box.write("keys/one", "SECRET")
    box.outside("git add -A && git commit -qm keys && "
                "git update-index --skip-worktree config.yml keys/one").out
    box.inside(f"echo x >>file && git stash -q && git reset -q --hard && {COMMIT}",
               option, "config.yml", option, "keys").out
    assert box.outside("git show --format= --name-only").out == "file"


@pytest.mark.parametrize("meanwhile", [False, True])
def test_gc_works_beside_a_hidden_worktree(box, meanwhile):
    make_repository(box)
    session = box.session() if meanwhile else None
    linked = add_worktree(box)
    box.outside("git commit -q --allow-empty -m lost && git reset -q HEAD~ && echo staged >new"
                " && git add new && git config gc.reflogExpire 1.year", cwd=linked).out
    session = session or box.session()
    assert session.run("git gc -q --prune=now").out == ""
    session.end()
    assert box.outside("git show :new", cwd=linked).out == "staged"
    assert subject(box, "HEAD@{1}", cwd=linked) == "lost"


def test_gc_works_so_in_a_folder_of_repositories_too(box):
    make_repository(box, "app")
    box.outside("git worktree add -q ~/side && echo staged >~/side/new && git -C ~/side add new",
                cwd="app").out
    assert box.inside("git -C app gc -q --prune=now").out == ""
    assert box.outside("git show :new", cwd="~/side").out == "staged"


def test_a_hidden_worktree_is_not_taken_for_deleted(box):
    make_repository(box)
    linked = add_worktree(box)
    result = box.inside(f"git worktree prune -v; git worktree list; git -C {linked} status",
                        "--no-guard")
    assert "prunable" not in result.stdout and result.returncode == 128
    assert box.outside("git status --short", cwd=linked).out == ""


def test_a_linked_worktree_commits(box):
    make_repository(box)
    linked = add_worktree(box)
    result = box.inside(f"{COMMIT} && ls -A {box.project}", cwd=linked)
    assert (result.out, result.stderr) == (".git", "")
    assert subject(box, "linked") == "two"
    assert box.inside("git status", "--no-worktree", cwd=linked).returncode == 128


@pytest.mark.parametrize("layout", ["~/bare.git/{}", "~/trees/{}"])
def test_a_worktree_of_a_bare_repository_commits(box, layout):
    make_repository(box)
    box.outside("git clone -q --bare . ~/bare.git").out
    own, other = (box.path(layout.format(name)) for name in ("own", "other"))
    box.outside(f"git worktree add -q {own} && git worktree add -q {other}", cwd="~/bare.git").out
    assert box.inside(f"{COMMIT} && (cat {other}/file || echo hidden)",
                      cwd=own).out == "hidden"
    assert subject(box, "own", cwd="~/bare.git") == "two"


def test_a_submodule_as_the_project_commits(box):
    make_repository(box)
    add_submodule(box)
    assert box.inside(f"{COMMIT} && ls ../.git", cwd="sub").out == "modules"
    assert subject(box, cwd="sub") == "two"


def test_lockdown_shares_the_repository_read_only(box):
    make_repository(box)
    linked = add_worktree(box)
    result = box.inside("git log --format=%s; git branch new", "--lockdown", "--git", "--worktree",
                        cwd=linked)
    assert result.stdout == "one\n" and result.returncode != 0


@pytest.mark.parametrize("forgery", [
    "echo gitdir: ~/other/.git >.git",
    "echo gitdir: ~/other/.git/worktrees/linked >.git",
    "ln -s ~/other/.git .git",
    "ln -s ~/linked/.git .git",
    "git init -q && echo ~/other/.git >.git/commondir",
    "mkdir -p worktrees/x && cp -r ~/other/.git/worktrees/linked/* worktrees/x"
    " && echo ~/other/.git >worktrees/x/commondir && echo $PWD/.git >worktrees/x/gitdir"
    " && echo gitdir: worktrees/x >.git"])
def test_a_pointer_to_another_repository_mounts_nothing(box, forgery):
    make_repository(box, "~/other")
    box.outside("git worktree add -q ~/linked", cwd="~/other").out
    box.outside(forgery).out
    assert subject(box, "main") == "one"
    assert sources(box.plan("true")) == []
    result = box.inside("test -e ~/other || echo hidden")
    assert result.out == "hidden" and "does not point back" in result.stderr
    assert sources(box.plan("true", cwd="~/linked")) == [str(box.path("~/other/.git"))]


def test_a_project_cannot_turn_the_worktree_back_on(box):
    make_repository(box)
    linked = add_worktree(box)
    box.configure({"worktree": False})
    box.write(linked / ".hutch.json", {"worktree": True})
    assert sources(box.plan("true", cwd=linked)) == []


def test_a_subfolder_does_not_get_the_repository_unasked(box):
    make_repository(box)
    folder = box.mkdir("part")
    result = box.inside("ls -A ..", cwd=folder)
    assert result.out == "part" and "--rw-map" in result.stderr
    result = box.inside("touch new && git add -A && git commit -qm two", "--rw-map", box.project,
                        cwd=folder)
    assert (result.returncode, result.stderr) == (0, "")
    assert box.outside("git ls-tree -r --name-only HEAD").out == "file\npart/new"


def test_a_repository_of_the_whole_home_is_passed_over(box):
    make_repository(box, "~/")
    result = box.inside("test -e ~/.git || echo hidden")
    assert (result.out, result.stderr) == ("hidden", "")


def test_a_run_in_a_subfolder_says_that_the_repositorys_policy_does_not_count(box):
    make_repository(box)
    box.write(".hutch.json", {"mask": "**/.env"})
    assert ".hutch.json counts only" in box.hutch("true", cwd=box.mkdir("src")).stderr
    assert box.hutch("true").stderr == ""
