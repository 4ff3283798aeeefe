"""Servers of HTTP/2, and of gRPC on it."""
import contextlib
import ssl
from pathlib import Path
from types import SimpleNamespace

import h2.config
import h2.connection
import h2.events
import h2.exceptions


class Peer:
    """Gives each whole request to the function, which returns (headers, body, trailers)."""

    def __init__(self, socket, address, server):
        self.socket, self.server, self.requests, self.replies = socket, server, {}, {}
        self.h2 = h2.connection.H2Connection(
            h2.config.H2Configuration(client_side=False, header_encoding="utf-8"))
        self.h2.initiate_connection()
        server.connections += 1
        while data := socket.recv(1 << 16):
            for event in self.h2.receive_data(data):
                self.hear(event)
            for stream in list(self.replies):
                with contextlib.suppress(h2.exceptions.StreamClosedError):
                    self.send(stream, *self.replies.pop(stream))
            socket.sendall(self.h2.data_to_send())

    def hear(self, event):
        if isinstance(event, h2.events.RequestReceived):
            self.requests[event.stream_id] = SimpleNamespace(
                headers=dict(event.headers), body=bytearray(), trailers={})
        elif isinstance(event, h2.events.DataReceived):
            self.requests[event.stream_id].body += event.data
            self.h2.acknowledge_received_data(event.flow_controlled_length, event.stream_id)
        elif isinstance(event, h2.events.TrailersReceived):
            self.requests[event.stream_id].trailers = dict(event.headers)
        elif isinstance(event, h2.events.StreamEnded):
            request = self.requests.pop(event.stream_id)
            self.server.requests.append(request)
            headers, body, trailers = self.server.function(request)
            self.h2.send_headers(event.stream_id, [*{":status": "200", **headers}.items()])
            self.replies[event.stream_id] = memoryview(body), trailers

    def send(self, stream, body, trailers):
        while size := min(len(body), self.h2.local_flow_control_window(stream), 1 << 14):
            self.h2.send_data(stream, body[:size].tobytes())
            body = body[size:]
        if body:
            self.replies[stream] = body, trailers
        elif trailers:
            self.h2.send_headers(stream, [*trailers.items()], end_stream=True)
        else:
            self.h2.end_stream(stream)


def serve(internet, name, function, port=443):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(internet.authority.issue(name))
    context.set_alpn_protocols(["h2"])
    server = internet.serve(name, port, Peer, function, context)
    server.connections = 0
    return server


GRPC_SERVER = """
import concurrent.futures, grpc, sys

def chat(messages, context):
    key = dict(context.invocation_metadata()).get("authorization", "")
    if key != "Bearer " + open(sys.argv[3]).read().strip():
        context.abort(grpc.StatusCode.UNAUTHENTICATED, "who?")
    context.set_trailing_metadata([("echo", key)])
    yield from messages

pem = open(sys.argv[2], "rb").read()
methods = {"Chat": grpc.stream_stream_rpc_method_handler(chat)}
server = grpc.server(concurrent.futures.ThreadPoolExecutor(4),
                     [grpc.method_handlers_generic_handler("Talk", methods)])
server.add_secure_port(sys.argv[1], grpc.ssl_server_credentials([(pem, pem)]))
server.start()
print("ready", flush=True)
server.wait_for_termination()
"""
# For each line of input, a call in which each message waits for the echo of the one before.
GRPC_CLIENT = """
import grpc, os, queue, sys
channel = grpc.secure_channel(sys.argv[1], grpc.ssl_channel_credentials())
for method in sys.stdin:
    outbox = queue.Queue()
    call = channel.stream_stream(method.strip())(
        iter(outbox.get, None), metadata=[("authorization", "Bearer " + os.environ["KEY"])])
    try:
        for message in (b"tok", b"x" * 3000000, b"a t"):
            outbox.put(message)
            assert next(call) == message
        outbox.put(None)
        assert list(call) == []
        print(dict(call.trailing_metadata())["echo"], flush=True)
    except grpc.RpcError as error:
        outbox.put(None)
        print(error.code().name, error.details(), flush=True)
"""


def serve_grpc(box, internet, name, key_file):
    """The real library, with one method, /Talk/Chat. It wants the key that the file has."""
    server = box.start("/usr/bin/python3", "-c", GRPC_SERVER, f"{internet.host(name)}:443",
                       internet.authority.issue(name), Path(key_file), root=True)
    assert server.stdout.readline() == "ready\n", server.stderr.read()


def grpc_call(client, method="/Talk/Chat"):
    client.stdin.write(f"{method}\n")
    client.stdin.flush()
    return client.stdout.readline().strip() or client.stderr.read()
