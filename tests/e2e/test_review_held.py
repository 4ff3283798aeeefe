"""The rows that other plugins hold, in `hutch review`."""
import json

import pytest

from harness.git import make_repository, setting
from harness.reviews import change, pending, review, rows


@pytest.fixture(autouse=True)
def repository(box):
    make_repository(box)
    box.write(".mcp.json", "mine\n")


def test_a_withheld_file_is_applied_only_by_name_and_can_be_taken_back(box):
    box.inside("echo theirs > .mcp.json").out
    change(box, "echo x > plain")
    assert "-mine\n+theirs" in review(box, "diff").out
    assert review(box, "apply", ".").returncode == 1
    review(box, "apply").out
    review(box, "discard").out
    assert pending(box) == {".mcp.json": "modified held"} and box.read(".mcp.json") == "mine\n"
    assert rows(box)[0][:3] == ["modified", "-", "held"]
    review(box, "apply", "../.mcp.json", cwd=box.mkdir("sub")).out
    assert box.read(".mcp.json") == "theirs\n" and pending(box) == {}
    review(box, "undo").out
    assert review(box, "apply").returncode == 1
    assert pending(box) == {".mcp.json": "modified held"} and box.read(".mcp.json") == "mine\n"


def test_a_withheld_file_does_not_replace_a_later_change_unforced(box):
    box.inside("echo theirs > .mcp.json").out
    box.write(".mcp.json", "later\n")
    assert pending(box) == {".mcp.json": "modified conflict held"}
    assert review(box, "apply", ".mcp.json").returncode == 1 and box.read(".mcp.json") == "later\n"
    review(box, "apply", "--force", ".mcp.json").out
    assert box.read(".mcp.json") == "theirs\n"


def test_each_version_is_kept_until_the_path_is_discarded(box):
    for text in ["first", "second", "second"]:
        box.inside(f"echo {text} > .mcp.json").out
    assert ["an earlier version" in row[3] for row in rows(box)] == [True, False]
    assert "+second" in review(box, "diff").out
    review(box, "discard", ".").out
    assert "discarded 2" in review(box, "discard", ".mcp.json").stderr
    assert pending(box) == {} and box.read(".mcp.json") == "mine\n"


def test_keys_go_into_the_file_as_it_is_now(box):
    box.outside("git config core.pager old").out
    box.inside("git config core.pager new").out
    box.outside("git config user.name Later").out
    review(box, "apply", ".git/config").out
    assert box.outside("git config --get-all core.pager").out == "new"
    assert setting(box, "user.name") == "Later" and pending(box) == {}


def test_a_private_copy_is_applied_or_discarded(box):
    box.inside("echo a > .git/hooks/pre-commit; echo b > .git/hooks/pre-push").out
    review(box, "apply", ".git/hooks/pre-commit").out
    review(box, "discard", ".git/hooks/pre-push").out
    assert box.read(".git/hooks/pre-commit") == "a\n" and pending(box) == {}
    assert box.inside("cat .git/hooks/pre-commit; test ! -e .git/hooks/pre-push").out == "a"


def test_a_saved_folder_overwrites_nothing(box):
    box.inside("mkdir ~/out; echo theirs | tee ~/out/a > ~/out/b").out
    box.write("~/out/a", "mine\n")
    result = review(box, "apply", "--force", box.path("~/out"))
    assert result.returncode == 1 and "overwrites nothing" in result.stderr
    assert (box.read("~/out/a"), box.read("~/out/b")) == ("mine\n", "theirs\n")
    listed, = json.loads(review(box, "list", "--json", "--all", cwd="~").out)["changes"]
    assert (listed["path"], listed["kind"]) == (str(box.path("~/out")), "rescued")
