"""Each sample installs, builds and passes its tests on one side, and then on the other."""
import re

import pytest

import samples


def host_files(box):
    """What the tools keep in the home folder, apart from installations that are mounted."""
    return box.outside("find ~ -xdev -type f ! -path '*/project/*' ! -path '*/hutch/*' "
                       "-printf '%p %T@\\n' | sort").out


def inside(box, script):
    before = host_files(box)
    result = box.inside(f"{{ {script}; }} 2>&1", timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert host_files(box) == before
    assert not re.findall("^hutch: (?!the files in .* are hard links).*", result.stderr, re.M)
    return result.out


def host(box, script):
    result = box.outside(f"{{ {script}; }} 2>&1", timeout=600)
    assert result.returncode == 0, result.stdout
    return result.out


@pytest.mark.parametrize("sides", [(host, inside), (inside, host)],
                         ids=["host first", "inside first"])
@pytest.mark.parametrize("name", samples.ALL)
def test_sample(box, internet, name, sides):
    sample = samples.ALL[name](box, internet)
    for side, script in zip(sides, [sample.script, f"{sample.again or ':'} && {sample.script}"]):
        sample.mirror.requests.clear()
        assert "hello from" in side(box, script)
        assert sample.mirror.requests
