"""The code blocks, commands and links of a Markdown page."""
import re
import textwrap
from dataclasses import dataclass, field

FENCE = re.compile(r'^( *)```(\w*)(?: +title="(.*?)")? *\n(.*?)^\1```$', re.M | re.S)


@dataclass
class Block:
    line: int
    language: str
    title: str
    text: str


@dataclass
class Example:
    """A `$ ` line of a console block, and the lines that it is shown to print."""
    command: str
    output: list = field(default_factory=list)

    @property
    def status(self):
        stated = re.search(r"# exits (\d+)$", self.command)
        return int(stated[1]) if stated else 0

    def missing_from(self, printed):
        """The first shown line that does not come in its turn. `...` stands for anything."""
        rest = iter(printed.splitlines())
        for shown in self.output:
            pattern = ".*".join(map(re.escape, " ".join(shown.split()).split("...")))
            if not any(re.fullmatch(pattern, " ".join(line.split())) for line in rest):
                return shown
        return None


def blocks(page):
    return [Block(page.count("\n", 0, match.start()) + 1, match[2], match[3],
                  textwrap.dedent(match[4])) for match in FENCE.finditer(page)]


def examples(block):
    found = []
    for line in block.text.replace("\\\n", "").splitlines():
        if line.startswith("$ "):
            found.append(Example(line[2:]))
        elif line.strip():
            found[-1].output.append(line)
    return found


def links(page):
    """The relative links, as (path, anchor)."""
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", page))
    return re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose)


def anchors(page):
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
            for heading in re.findall(r"^#+ (.*)", FENCE.sub("", page), re.M)]
