"""What the tests of an agent's state share. A shell stands in for the agent."""
import json
import re
import tomllib

SETTINGS = "~/.claude/settings.json"
CONFIG = "~/.codex/config.toml"


def hooks(*commands):
    return {"SessionStart": [{"hooks": [{"type": "command", "command": command}
                                        for command in commands]}]}


def text_of(content):
    return content if isinstance(content, str) else json.dumps(content)


def agent_of(path):
    return re.match(r"~/\.([a-z]+)", path)[1]


def saving(path):
    """Saves standard input as the agents do: by rename, beside the link's target."""
    return (f'mkdir -p $(dirname {path}); real=$(readlink -f {path}); '
            'cat > "$real.new" && mv "$real.new" "$real"')


def save_inside(box, path, content, *options, **more):
    """Returns what hutch said."""
    result = box.inside(saving(path), "--agent", agent_of(path), "--no-agent-note", *options,
                        input=text_of(content), **more)
    assert result.returncode == 0, result
    return result.stderr


def save_in(session, path, content):
    session.run(f"({saving(path)}) <<'END'\n{text_of(content)}\nEND").out


def save_outside(box, path, content):
    box.outside(saving(path), input=text_of(content)).out


def parse(path, text):
    return (tomllib if path.endswith(".toml") else json).loads(text)


def load(box, path):
    return parse(path, box.read(path))


def read_inside(box, path, *options, **more):
    """A file's text, or "" if it is absent."""
    return box.inside(f"cat {path} 2>/dev/null; true", "--agent", agent_of(path),
                      "--no-agent-note", *options, **more).out


def load_inside(box, path, *options, **more):
    return parse(path, read_inside(box, path, *options, **more))


def saved_copy(box, words):
    return box.read(re.search(r"is in (\S+)", words)[1])


def preset(box, name, content):
    return box.write(f"~/.config/hutch/agents/{name}.json", content)


def held(box):
    """The host paths of the held rows, spelt with "~"."""
    rows = json.loads(box.hutch("review", "list", "--json").out)["changes"]
    return sorted(row["path"].replace(str(box.home), "~") for row in rows if row["held"])
