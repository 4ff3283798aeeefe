"""Work of a chosen size, for the load tests and the scaling benchmark."""
from .probes import python

ECHO_RULE = ("--allow-host", "echo.example.com:7")

# A thread for each of thousands of connections would cost more than the gateway does.
ECHO_SERVER = """
import contextlib, resource, select, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
listener = socket.create_server((sys.argv[1], 7), backlog=4096)
poll, peers = select.epoll(), {}
poll.register(listener, select.EPOLLIN)
print("listening", flush=True)
while True:
    for fd, _ in poll.poll():
        if fd == listener.fileno():
            peer = listener.accept()[0]
            peers[peer.fileno()] = peer
            poll.register(peer, select.EPOLLIN)
            continue
        with contextlib.suppress(OSError):
            if data := peers[fd].recv(4096):
                peers[fd].sendall(data)
                continue
        peers.pop(fd).close()
"""

# Each line of input is a call, and is answered by a line.
CLIENT = r"""
import contextlib, resource, socket, sys
resource.setrlimit(resource.RLIMIT_NOFILE, [resource.getrlimit(resource.RLIMIT_NOFILE)[1]] * 2)
peers = []

def echoes(peer):
    with contextlib.suppress(ConnectionError):
        word = b"%08d" % peer.fileno()
        peer.sendall(word)
        return peer.recv(8, socket.MSG_WAITALL) == word
    return False

def connect(count):
    address = socket.gethostbyname("echo.example.com")
    for _ in range(count):
        with contextlib.suppress(ConnectionError):
            peer = socket.create_connection((address, 7), 60)
            peers.append(peer) if echoes(peer) else peer.close()
    return len(peers)

def echo():
    return sum(map(echoes, peers))

def close():
    while peers:
        peers.pop().close()
    return 0

def resolve(domain, first, count):
    words = open("/etc/resolv.conf").read().split()
    server = socket.socket(type=socket.SOCK_DGRAM)
    server.connect((words[words.index("nameserver") + 1], 53))
    server.settimeout(60)
    addresses = set()
    for number in range(first, first + count):
        labels = f"n{number}.{domain}".encode().split(b".")
        name = b"".join(bytes([len(label)]) + label for label in labels)
        server.send(b"id\1\0\0\1\0\0\0\0\0\0" + name + b"\0\0\1\0\1")
        reply = server.recv(512)
        if reply[3] & 15 != 3:
            addresses.add(reply[-4:])
    return len(addresses)

print(0, flush=True)
for line in sys.stdin:
    print(eval(line), flush=True)
"""


def serve_echo(box, internet):
    server = box.start(*python(ECHO_SERVER, internet.host("echo.example.com")), root=True)
    assert server.stdout.readline() == "listening\n"


class Client:
    """A program inside that uses the gateway on request. `files` is hutch's limit, SOFT:HARD."""

    def __init__(self, box, *hutch_options, files="1024:"):
        self.process = box.start("prlimit", f"--nofile={files}", "hutch", *hutch_options,
                                 *python(CLIENT))
        self.answer()

    def answer(self):
        line = self.process.stdout.readline()
        assert line, f"the sandbox ended: {self.process.stderr.read()}"
        return int(line)

    def call(self, expression):
        print(expression, file=self.process.stdin, flush=True)
        return self.answer()

    def connect(self, count):
        """Opens more connections, and returns how many are open."""
        return self.call(f"connect({count})")

    def echo(self):
        """Returns how many of the open connections carry a word there and back."""
        return self.call("echo()")

    def close(self):
        self.call("close()")

    def resolve(self, domain, first, count):
        """Asks for numbered subdomains, and returns how many distinct addresses came."""
        return self.call(f"resolve({domain!r}, {first}, {count})")

    def end(self):
        """Returns what hutch said."""
        errors = self.process.communicate(timeout=120)[1]
        assert self.process.returncode == 0, errors
        return errors


def start_many(box, count, script, *hutch_options):
    """Starts sandboxes together, and returns once all wait for a line before they run `script`."""
    runs = [box.start("hutch", *hutch_options, "sh", "-c", f"echo up; read go; {script}", number)
            for number in range(count)]
    for run in runs:
        assert run.stdout.readline() == "up\n", run.stderr.read()
    return runs


def finish_many(runs):
    """Returns the output of each."""
    for run in runs:
        print(file=run.stdin, flush=True)
    outputs = [run.communicate(timeout=300) for run in runs]
    for run, (_, errors) in zip(runs, outputs):
        assert run.returncode == 0, errors
    return [output for output, _ in outputs]
