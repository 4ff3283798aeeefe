"""contrib/quickstart, as a newcomer runs it in a fresh copy of the source."""
from harness.machine import SOURCE


def test_the_tour_and_a_command(box):
    box.write("~/.ssh/id_ed25519")
    box.outside(f"mkdir ~/hutch && tar -C {SOURCE} --exclude=./build --exclude=./.git -c . "
                "| tar -C ~/hutch -x").out
    tour = box.outside("~/hutch/contrib/quickstart", timeout=1800).out
    assert [line for line in tour.splitlines() if line.startswith("=>")] == \
        ["=> it worked", "=> it was stopped", "=> it was stopped"]
    assert "blocked example.com" in tour and "id_ed25519" not in tour
    assert box.outside("~/hutch/contrib/quickstart sh -c 'pwd; hostname'").out \
        == f"{box.project}\nhutch"
