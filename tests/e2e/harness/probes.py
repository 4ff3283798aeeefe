"""Small programs that try one thing, and print how it went."""

SYSCALL = """
import ctypes, errno, sys
libc = ctypes.CDLL(None, use_errno=True)
result = libc.syscall(*(ctypes.c_long(int(word, 0)) for word in sys.argv[1:]))
print("ok" if result >= 0 else errno.errorcode[ctypes.get_errno()])
"""

CONNECT = """
import socket, sys
try:
    with socket.create_connection((sys.argv[1], int(sys.argv[2])), 20) as peer:
        peer.sendall(" ".join(sys.argv[3:]).encode())
        peer.shutdown(socket.SHUT_WR)
        print(peer.makefile().read() or "closed")
except socket.gaierror:
    print("no such name")
except OSError:
    print("refused")
"""


def python(source, *arguments):
    return ["/usr/bin/python3", "-c", source, *arguments]


def echo(connection):
    """A server that answers once the client has finished."""
    connection.sendall(b"echo " + connection.makefile("rb").read())


def compile_c(box, name, source, *flags):
    box.run("cc", "-x", "c", "-", "-o", box.path(name), *flags, input=source).out
    return box.path(name)
