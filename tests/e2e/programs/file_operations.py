"""file_operations.py SEED COUNT: changes the working directory at random, and prints each step.

A step depends only on the seed and on what the folder holds, so equal folders get equal steps."""
import errno
import os
import random
import shutil
import sys

NAMES = ["a", "b", "c", "d", "with space", "new\nline", "\udcff", "-x"]


def real_folder(path):
    return os.path.isdir(path) and not os.path.islink(path)


def real_file(path):
    return os.path.isfile(path) and not os.path.islink(path)


def everything(folder="."):
    for name in sorted(os.listdir(folder)):
        yield (path := os.path.join(folder, name))
        if real_folder(path):
            yield from everything(path)


def remove(path):
    if real_folder(path):
        shutil.rmtree(path)
    elif os.path.lexists(path):
        os.unlink(path)


def write(path, mode):
    if not real_file(path):
        remove(path)
    with open(path, mode) as file:
        file.write(dice.choice([b"", b"same\n", b"SAME\n", dice.randbytes(70000)]))


def move(path, target):
    if (target + "/").startswith(path + "/") or path.startswith(target + "/"):
        return
    remove(target)
    try:
        os.rename(path, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        os.mkdir(target)
        shutil.copymode(path, target)
        for name in os.listdir(path):
            move(os.path.join(path, name), os.path.join(target, name))
        os.rmdir(path)


def chmod(path):
    if real_folder(path):
        os.chmod(path, dice.choice([0o700, 0o755, 0o1777]))
    elif not os.path.islink(path):
        os.chmod(path, dice.choice([0o600, 0o644, 0o755]))


STEPS = {
    "write": lambda old, new: write(new, "wb"),
    "rewrite": lambda old, new: write(old, "wb"),
    "append": lambda old, new: write(old, "ab"),
    "truncate": lambda old, new: real_file(old) and os.truncate(old, dice.randrange(99999)),
    "touch": lambda old, new: os.utime(old, follow_symlinks=False),
    "remove": lambda old, new: remove(old),
    "mkdir": lambda old, new: (remove(new), os.mkdir(new)),
    "remake": lambda old, new: (remove(old), os.mkdir(old)),
    "link": lambda old, new: (remove(new), os.symlink(dice.choice(NAMES + ["..", "/tmp"]), new)),
    "fifo": lambda old, new: (remove(new), os.mkfifo(new)),
    "move": move,
    "chmod": lambda old, new: chmod(old),
}

dice = random.Random(sys.argv[1])
for _ in range(int(sys.argv[2])):
    paths = list(everything())
    new = os.path.join(dice.choice([".", *filter(real_folder, paths)]), dice.choice(NAMES))
    step = dice.choice([*STEPS, "write", "write", "mkdir", "mkdir"]) if paths else "mkdir"
    old = dice.choice(paths or [new])
    print(step, ascii(old), ascii(new), len(paths))
    STEPS[step](old, new)
