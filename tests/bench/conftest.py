import pytest

ROWS = []


class Figures:
    def add(self, label, ratio, detail=""):
        ROWS.append(f"{label:<66} {ratio:8.2f}  {detail}")


@pytest.fixture
def figures():
    """Collects the rows that are printed at the end."""
    return Figures()


def pytest_terminal_summary(terminalreporter):
    for row in ROWS:
        terminalreporter.write_line(row)
