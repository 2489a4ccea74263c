"""Serves the made-up sites under sites/, and a name server that knows them, on loopback."""

import mimetypes
import socketserver
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import dns.exception
import dns.message
import dns.rcode
import dns.rdatatype
import dns.rrset

LOOPBACK = "127.0.0.1"
WEB_PORT, DNS_PORT = 8642, 8653
SITES = Path(__file__).parent / "sites"
FILES = {file.relative_to(SITES).as_posix(): file for file in SITES.rglob("*") if file.is_file()}
HOSTS = {path.partition("/")[0] for path in FILES}
MOVED = {"www.harbour.test/boats.html": "/ferries.html"}


class Pages(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self) -> None:
        host, _, port = self.headers.get("Host", "").partition(":")
        path = host + urlsplit(self.path).path
        file = FILES.get(path + "index.html" if path.endswith("/") else path)
        if path in MOVED:
            self._answer(301, {"Location": MOVED[path]})
        elif file is None:
            self._answer(404, {"Content-Type": "text/plain"}, b"Not found\n")
        else:
            body = file.read_bytes().replace(b"{port}", port.encode())
            self._answer(200, {"Content-Type": mimetypes.guess_type(file)[0] or "text/plain"}, body)

    def _answer(self, status: int, headers: dict[str, str], body: bytes = b"") -> None:
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        pass


class Names(socketserver.BaseRequestHandler):
    def handle(self) -> None:
        packet, sock = self.request
        try:
            query = dns.message.from_wire(packet)
        except dns.exception.DNSException:
            return
        response = dns.message.make_response(query, recursion_available=True)
        for question in query.question:
            if question.name.to_text(omit_final_dot=True).lower() not in HOSTS:
                response.set_rcode(dns.rcode.NXDOMAIN)
            elif question.rdtype == dns.rdatatype.A:
                response.answer.append(dns.rrset.from_text(question.name, 300, "IN", "A", LOOPBACK))
        sock.sendto(response.to_wire(), self.client_address)


@contextmanager
def demo_web(web_port: int = WEB_PORT, dns_port: int = DNS_PORT) -> Iterator[None]:
    with ExitStack() as stack:
        for kind, port, handler in ((ThreadingHTTPServer, web_port, Pages), (socketserver.UDPServer, dns_port, Names)):
            try:
                server = stack.enter_context(kind((LOOPBACK, port), handler))
            except OSError as error:
                raise SystemExit(
                    f"The demo web cannot use port {port}: {error.strerror}. Is `make airflow` or `make demo` running?"
                ) from None
            threading.Thread(target=server.serve_forever, daemon=True).start()
            stack.callback(server.shutdown)
        yield


if __name__ == "__main__":
    with demo_web():
        print(f"Serving {', '.join(sorted(HOSTS))} on port {WEB_PORT}, and their names on {LOOPBACK}:{DNS_PORT}.")
        threading.Event().wait()
