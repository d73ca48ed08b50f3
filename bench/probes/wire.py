"""Raw HTTP on loopback, so that a reply can be as long, as slow or as false as a case needs."""

import itertools
import json
import socketserver
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPMessage, parse_headers

from loopback import ANY_PORT, running

JSON, HTML = "application/json", "text/html"


@dataclass(frozen=True)
class Request:
    target: str
    headers: HTTPMessage
    body: bytes

    @property
    def number(self) -> int:
        """The number that the target ends in, or 0."""
        return int(self.target[len(self.target.rstrip("0123456789")) :] or 0)


Answer = Callable[[Request], Iterable[bytes]]


def head(*fields: str, status: int = 200, kind: str = JSON) -> bytes:
    lines = [f"HTTP/1.1 {status} -", f"Content-Type: {kind}", "Connection: close", *fields]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def whole(body: str | bytes, *fields: str, status: int = 200, kind: str = JSON) -> list[bytes]:
    data = body.encode() if isinstance(body, str) else body
    return [head(f"Content-Length: {len(data)}", *fields, status=status, kind=kind) + data]


def as_json(value: object) -> list[bytes]:
    return whole(json.dumps(value))


def promising(length: int) -> Answer:
    """A reply that only says how long it is."""
    return lambda _: [head(f"Content-Length: {length}")]


def endless(start: bytes = b"", kind: str = JSON) -> Answer:
    return lambda _: itertools.chain([head(kind=kind), start], itertools.repeat(b" " * 65536))


def silence(_: Request) -> Iterable[bytes]:
    return []


@contextmanager
def origin(answer: Answer) -> Iterator[str]:
    """A server that sends what `answer` gives, and then waits for the client to hang up."""

    class Handler(socketserver.StreamRequestHandler):
        disable_nagle_algorithm = True

        def handle(self) -> None:
            with suppress(ConnectionError):
                if line := self.rfile.readline():
                    headers = parse_headers(self.rfile)
                    body = self.rfile.read(int(headers["Content-Length"] or 0))
                    for piece in answer(Request(line.split()[1].decode(), headers, body)):
                        self.wfile.write(piece)
                    self.rfile.read()

    class Server(socketserver.ThreadingTCPServer):
        daemon_threads, request_queue_size = True, 512

    with running(Server(ANY_PORT, Handler)) as url:
        yield url
