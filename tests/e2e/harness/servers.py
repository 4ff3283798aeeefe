"""Servers with public-looking names, on documentation addresses of the test's own namespace."""
import http.server
import socket
import socketserver
import ssl
import subprocess
import tempfile
import threading
from pathlib import Path

from .box import wait_for
from .machine import append

BUNDLE = "/etc/ssl/certs/ca-certificates.crt"


def certify(name, *extensions, signer=()):
    """Returns a new key and certificate, in PEM."""
    text = subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-keyout", "-", "-days", "2", "-subj", f"/CN={name}", *signer,
         *(word for extension in extensions for word in ("-addext", extension))],
        check=True, capture_output=True, text=True).stdout
    at = text.index("-----BEGIN CERTIFICATE")
    return text[:at], text[at:]


class Authority:
    def __init__(self):
        self.key, self.certificate = certify("Test CA", "keyUsage=critical,keyCertSign")

    def issue(self, *names):
        """Returns a file with a key and a certificate for these names or IPv4 addresses."""
        folder = Path(tempfile.mkdtemp(dir="/srv"))
        (folder / "ca.pem").write_text(self.key + self.certificate)
        listed = ",".join(("IP:" if name[-1].isdigit() else "DNS:") + name for name in names)
        (folder / "server.pem").write_text("".join(certify(
            names[0], f"subjectAltName={listed}", "basicConstraints=CA:FALSE",
            signer=["-CA", folder / "ca.pem"])))
        folder.chmod(0o755)
        return folder / "server.pem"


class Handler(http.server.BaseHTTPRequestHandler):
    """Gives each request, with its `body`, to the server's function. That returns the body of a
    200, or (status, body[, headers]), or None once it has written the response itself."""
    protocol_version = "HTTP/1.1"

    def read_body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        chunks = []
        while size := int(self.rfile.readline(), 16):
            chunks.append(self.rfile.read(size + 2)[:-2])
        self.rfile.readline()
        return b"".join(chunks)

    def answer(self):
        self.body = self.read_body()
        self.server.requests.append(Request(self))
        reply = self.server.function(self)
        if reply is not None:
            self.reply(*(reply if isinstance(reply, tuple) else (200, reply)))

    def reply(self, status, body, headers=None):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = answer

    def log_message(self, *arguments):
        pass


class Request:
    def __init__(self, handler):
        self.method, self.path = handler.command, handler.path
        self.headers, self.body = handler.headers, handler.body


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = allow_reuse_address = True
    request_queue_size = 4096

    def __init__(self, address, port, handler, function=None, context=None):
        self.address_family = socket.AF_INET6 if ":" in address else socket.AF_INET
        self.function, self.context, self.requests = function, context, []
        super().__init__((address, port), handler)
        self.address, self.port = self.server_address[:2]
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request, client):
        try:
            if self.context:
                request = self.context.wrap_socket(request, server_side=True)
            with request:
                self.RequestHandlerClass(request, client, self)
        except OSError:
            pass  # tests make clients leave at any moment


def hello(request):
    return f"hello from {request.headers['Host']}"


def wait_for_port(address, port):
    def connects():
        try:
            socket.create_connection((address, port), 5).close()
            return True
        except OSError:
            return False
    wait_for(connects)


class Internet:
    def __init__(self, authority):
        self.authority, self.addresses, self.servers = authority, {}, []
        self.ca_file = Path("/etc/ssl/certs/test-ca.pem")
        self.ca_file.write_text(authority.certificate)
        append(BUNDLE, authority.certificate)

    def host(self, name, address=None):
        """Gives a name an address on this machine, and returns it. A literal stands for itself."""
        if name[-1].isdigit():
            address = name
        if address or name not in self.addresses:
            address = address or f"203.0.113.{len(self.addresses) + 1}"
            if not address.startswith("127.") and address != "::1":
                subprocess.run(["ip", "address", "replace", address, "dev", "lo", "nodad"],
                               check=True, capture_output=True)
            if address != name:
                append("/etc/hosts", f"{address} {name}\n")
            self.addresses[name] = address
        return self.addresses[name]

    def serve(self, name, port, *arguments):
        self.servers.append(Server(self.host(name), port, *arguments))
        return self.servers[-1]

    def tcp(self, name, port, function):
        """Calls the function with each connected socket."""
        return self.serve(name, port, lambda connection, *_: function(connection))

    def http(self, name, function=hello, port=80):
        return self.serve(name, port, Handler, function)

    def https(self, name, function=hello, port=443):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(self.authority.issue(name))
        return self.serve(name, port, Handler, function, context)

    def close(self):
        for server in self.servers:
            server.shutdown()
            server.socket.close()
