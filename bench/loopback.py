"""Running a mock's server for as long as it is needed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from socketserver import TCPServer

ANY_PORT = ("127.0.0.1", 0)


@contextmanager
def running(server: TCPServer) -> Iterator[str]:
    """Serves on a thread, and gives the origin."""
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_address[1]}"
        finally:
            server.shutdown()
