"""conda and .NET have their own stores of authorities, and must trust the run's under --seal."""
import pytest

import samples


@pytest.mark.parametrize("name, script", [("conda", None), ("dotnet", "dotnet restore")])
def test_a_download_passes_through_hutch(box, internet, name, script):
    sample = samples.ALL[name](box, internet)
    result = box.inside(f"{{ {script or sample.script}; }} 2>&1", "--seal", timeout=600)
    assert result.returncode == 0, result.stdout + result.stderr
    assert sample.mirror.requests and "refused" not in result.stderr
