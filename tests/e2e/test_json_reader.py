"""The JSON reader against Python's, on generated documents and damaged ones."""
import json
import random

from harness.machine import PREFIX
from harness.probes import compile_c

# Reads documents that a NUL separates, and prints each as it understood it.
ECHO = """
#include <stdio.h>
#include <string.h>
#include "helpers/json.h"
int main(void) {
    char *text = NULL;
    for (size_t room = 0; getdelim(&text, &room, 0, stdin) > 0;) {
        auto_arena struct arena arena = {0};
        auto_buffer struct buffer out = {0};
        struct json_error error;
        struct json *value = json_parse(&arena, text, strlen(text), &error);
        if (value)
            json_write(&out, value, 0);
        puts(value ? out.bytes : "invalid");
    }
}"""


def generate(chance, depth=0):
    text = "".join(chance.choices('ab"\\\n\t\0é日😀 ', k=chance.randrange(5)))
    kinds = [None, True, False, text, chance.randint(-999, 999), chance.uniform(-1, 1) * 1e20]
    if depth < 4 and chance.random() < 0.6:
        items = [generate(chance, depth + 1) for _ in range(chance.randrange(4))]
        kinds = [items, {f"{text.replace(chr(0), '')}{at}": item for at, item in enumerate(items)}]
    return chance.choice(kinds)


def damage(chance, text):
    at = chance.randrange(len(text))
    return text[:at] + chance.choice(["", *'{}[],:"\\0.e-x ']) + text[at + chance.randrange(2):]


def python_reads(text):
    """What Python reads, with hutch's two differences: trailing commas, and no doubled key."""
    def unique(pairs):
        if len(dict(pairs)) < len(pairs):
            raise KeyError
        return dict(pairs)
    try:
        return json.loads(text, object_pairs_hook=unique)
    except KeyError:
        return "invalid"
    except json.JSONDecodeError as error:
        before = text[:error.pos].rstrip()
        if text[error.pos:error.pos + 1] in ("]", "}") and before.endswith(",") \
                and before[:-1].rstrip()[-1:] not in "[{,:":
            return python_reads(before[:-1] + text[error.pos:])
        return "invalid"


def test_it_agrees_with_python(box):
    program = compile_c(box, "echo", ECHO, f"-I{PREFIX}/include/hutch", f"-L{PREFIX}/lib",
                        "-lhutch-helpers", "-fsanitize=address,undefined")
    chance = random.Random(1)
    texts = [json.dumps([generate(chance)], ensure_ascii=chance.random() < 0.5,
                        indent=chance.choice([None, 1])) for _ in range(3000)]
    # Half a surrogate pair is a byte to hutch, and a NUL in a key is refused.
    texts += [damage(chance, text) for text in texts * 3 if "\\u" not in text]
    lines = box.run(program, input="\0".join(texts) + "\0",
                    env={"ASAN_OPTIONS": "detect_leaks=0"}).out.split("\n")
    assert len(lines) == len(texts) and lines.count("invalid") > 1000
    for text, line in zip(texts, lines):
        assert (line if line == "invalid" else json.loads(line)) == python_reads(text), text
