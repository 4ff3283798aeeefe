"""Masks and denials, and that they hold while the host changes files."""
import os
import random

import pytest

from harness.box import wait_for

LIST = "grep -rls secret . | sort"


@pytest.fixture
def files(box):
    for name in (".env", "a.pem", "src/b.pem", "src/deep/c.pem", "keys/one", "keys/public"):
        box.write(name, "secret")
    return set(box.outside(LIST).out.replace("./", "").split())


@pytest.mark.parametrize("options, hidden", [
    ("--mask .env", ".env"),
    ("--mask *.pem", "a.pem"),
    ("--mask */?.pem", "src/b.pem"),
    ("--mask **/*.pem", "a.pem src/b.pem src/deep/c.pem"),
    ("--mask **/[ac].pem", "a.pem src/deep/c.pem"),
    ("--mask **/*.pem --mask-except src/deep", "a.pem src/b.pem"),
    ("--mask keys/ --mask keys/one", "keys/one keys/public"),
    ("--mask keys --mask-except **/public", "keys/one"),
    ("--deny-path ~/project/src/** --deny-path-except src/b.pem", "src/deep/c.pem"),
    ("--mask absent --mask no/such/*", ""),
    ("--mask {.,src/{.,deep}}/*.{pem,key}", "a.pem src/b.pem src/deep/c.pem"),
])
def test_globs_and_exceptions(box, files, options, hidden):
    seen = box.inside(LIST, *options.split()).out.replace("./", "").split()
    assert files - set(seen) == set(hidden.split())
    assert not box.path("absent").exists()


def test_a_mask_is_empty_and_fixed_and_a_denial_refuses(box, files):
    script = """cat .env && echo empty; cat a.pem 2>&1 | grep -o 'Permission denied'
        { echo x > .env; rm -f .env; mv .env e; chmod 666 a.pem; mv src s; } 2>/dev/null; true"""
    options = ["--mask", ".env", "--deny-path", "**/*.pem"]
    assert box.inside(script, *options).out == "empty\nPermission denied"
    assert box.read(".env") == box.read("src/b.pem") == "secret"


def test_a_masked_link_hides_its_file_under_both_names(box):
    box.link(".env", box.write("config/real", "secret"))
    assert box.inside("cat .env config/real; echo ran", "--mask", ".env").out == "ran"


def test_a_mask_holds_wherever_the_file_is_mapped(box, files):
    script = "cat /a/keys/one /b/one /c; echo ran"
    maps = ["--map=.:/a", "--map=keys:/b", "--map=keys/one:/c"]
    assert box.inside(script, "--mask=keys", *maps).out == "ran"
    assert box.inside(script, *maps).out == "secret" * 3 + "ran"


@pytest.mark.parametrize("glob, name", [
    (".env", ".env"), ("*.pem", "new.pem"), ("new/folder/key", "new/folder/key"),
    ("**/*.pem", "src/new/deep/x.pem"),
])
def test_a_mask_covers_what_the_host_saves_or_creates_later(box, files, glob, name):
    session = box.session("--mask", glob)
    for text in ("first", "second", "third"):
        box.mkdir(box.path(name).parent)
        box.write("~/draft", text).rename(box.path(name))
        wait_for(lambda: session.run(f"cat {name}").out == "")
        assert box.read(name) == text
    session.end()


@pytest.mark.parametrize("removed", "abc")
def test_other_folders_stay_in_place_when_the_host_removes_one(box, removed):
    for folder in "abc":
        box.write(f"{folder}/key", "secret")
    rename = "for f in *; do mv $f moved 2>/dev/null && mv moved $f && echo $f; done; echo ran"
    assert box.inside(rename).out.split() == ["a", "b", "c", "ran"]
    session = box.session("--mask=*/key")
    box.outside(f"rm -r {removed}").out
    assert session.run(rename).out == "ran"

    for folder in "abc":
        box.mkdir(folder)
        box.write("~/draft", "secret").rename(box.path(f"{folder}/key"))
        wait_for(lambda: session.run(f"cat {folder}/key").out == "")
    assert session.run(rename).out == "ran"
    assert session.end().stderr == ""


def test_the_hosts_saves_add_no_mounts(box):
    box.write("keys/deep/key", "secret")
    session = box.session("--mask=keys/deep/key")
    count = "wc -l </proc/self/mountinfo"
    before = session.run(count).out
    for _ in range(5):
        box.write("~/draft", "secret").rename(box.path("keys/deep/key"))
        wait_for(lambda: session.run("cat keys/deep/key").out == "")
    assert session.run(count).out == before


def test_held_folders_do_not_show_even_with_capabilities(box):
    box.write("keys/key", "secret")
    script = ("grep -c /.hutch/parents/ /proc/self/mountinfo; "
              "umount -l /.hutch/parents; ls /.hutch/parents")
    result = box.hutch("--nested", "--mask=keys/key", "unshare", "-Urm", "sh", "-c", script)
    mounts, *names = result.out.split()
    assert int(mounts) > 0 and names == []


CHANGES = ["mkdir -p {0}/{1}; echo secret >~/draft; mv -T ~/draft {0}/{1}/key",
           "mkdir -p {0}; echo secret >{0}/key", "mkdir -p {0}/key/{1}", "rm -rf {0}",
           "rm -rf {0}/{1}", "rm -rf {0}/key", "mv -T {0} {1}", "mv -T {0}/{1} {1}/{0}",
           "rm -rf {0}; touch {0}", "rm -rf {0}/key; ln -s ../{1}/key {0}/key"]


@pytest.mark.parametrize("seed", range(3))
def test_a_run_outlives_whatever_the_host_does_to_its_folders(box, seed):
    draw = random.Random(seed)
    box.write("~/changes", "\n".join(draw.choice(CHANGES).format(*draw.choices("abc", k=2))
                                     for _ in range(500)))
    session = box.session("--mask=**/key")
    # Under emulation, a thousand programs take minutes to start.
    box.outside("sh ~/changes; mkdir -p last/one; echo secret >last/one/key", timeout=900).out
    assert "last/one/key" in box.outside(LIST).out
    wait_for(lambda: session.run(LIST).out == "")
    session.end()


def test_a_later_mask_reaches_a_nested_sandbox(box):
    process = box.start("hutch", "--nested", "--mask=.env", "bwrap", "--unshare-user",
                        "--bind", "/", "/", "sh", "-c",
                        "echo up; until [ -e .env -a ! -s .env ]; do :; done")
    assert process.stdout.readline() == "up\n"
    box.write("~/draft", "secret").rename(box.path(".env"))
    assert process.wait(30) == 0


def test_ten_thousand_masks(box):
    for number in range(10000):
        box.write(f"keys/{number % 100}/{number}.pem", "secret")
    box.configure({"mask": [f"keys/{number % 100}/{number}.pem" for number in range(10000)]})
    assert box.inside("cat keys/*/*.pem; ls keys/* | grep -c pem").out == "10000"


def test_lockdown(box, internet):
    internet.http("example.test")
    box.configure({"allow-host": "example.test"})
    script = "touch made; curl -s http://example.test; echo ran"
    assert box.inside(script, "--lockdown").out == "ran" and not box.path("made").exists()
    assert box.inside(script).out == "hello from example.testran"


def test_without_a_private_home_it_shows_read_only(box):
    box.write("~/notes/file", "text ")
    box.write("~/.ssh/key", "key ")
    script = "cat ~/notes/file ~/.ssh/key; echo x > ~/notes/file; touch ~/new made && echo ran"
    assert box.inside(script, "--no-private-home", "--mask=~/.ssh").out == "text ran"
    assert box.read("~/notes/file") == "text " and box.path("made").exists()
    assert "new" not in os.listdir(box.home)


@pytest.mark.parametrize("glob, cause", [
    ("a.pem,.env", "comma"), ("$HOME/project/.env", "variables"), ("${PWD}/.env", "variables"),
    ("!.env", "--mask-except"), ("~tester/project/.env", "~/"), ("'.env'", "quote"),
    (".env ", "blank"), ("*.{pem", "not closed"), ("/.env", "leading /"),
])
def test_a_mask_that_was_meant_otherwise_says_why_it_matches_nothing(box, files, glob, cause):
    result = box.inside("cat .env", "--quiet", "--mask", glob)
    assert result.out == "secret" and "matches nothing" in result.stderr and cause in result.stderr


def test_such_a_name_is_masked_in_silence_where_it_exists(box):
    for name in ("a,b", "$x", "{c,d}"):
        box.write(name, "secret")
    result = box.inside("cat *; echo ran", "--mask=a,b", "--mask=$x", "--mask={c,d}")
    assert (result.out, result.stderr) == ("ran", "")
    box.hutch("--mask", "{a,b}" * 20, "true").refused("more than 256")


def test_a_project_cannot_be_moved_away_from_its_masks(box):
    project = box.mkdir("~/code/team/app")
    script = "mv ~/code ~/moved 2>&1 || true"
    assert box.inside(script, cwd=project).out == ""
    assert "busy" in box.inside(script, "--mask=.env", cwd=project).out


def test_braces_hold_in_exceptions_and_in_enforced_masks_on_a_map(box):
    for name in ("a.pem", "b.key", "c.key", "d.txt"):
        box.write(f"~/lib/{name}", f"{name}\n")
    script = "cat ../lib/*"
    assert box.inside(script, "--map=../lib").out.split() == ["a.pem", "b.key", "c.key", "d.txt"]
    box.organisation({"enforce": {"mask": ["*.{pem,key}"], "mask-except": ["../lib/{c,e}.key"]}})
    assert box.inside(script, "--map=../lib").out.split() == ["c.key", "d.txt"]


@pytest.mark.parametrize("points_to", ["/tmp", "other"])
@pytest.mark.parametrize("step", [1, -1], ids=["child first", "parent first"])
def test_a_mask_follows_a_map_through_a_link_that_another_map_shows(box, points_to, step):
    box.write("~/data/key", "secret")
    box.mkdir("~/work/other")
    box.link("~/work/sub", points_to)
    maps = ["--map=~/data:~/work/sub/data", "--map=~/work"][::step]
    assert box.inside("cat ~/work/sub/data/key", *maps).out == "secret"
    assert box.inside("cat ~/work/sub/data/key", *maps, "--mask=~/data/key").out == ""


def test_a_map_through_a_circle_of_links_stops_the_launch(box):
    box.link("~/work/a", "b")
    box.link("~/work/b", "a")
    box.inside("echo ran", "--map=/usr:~/work/a/data", "--map=~/work").refused("work/a")
