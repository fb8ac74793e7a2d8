"""What `ssh -L` does, for a server of the tests' own."""

import contextlib
import select
import socket
import socketserver
import threading
from urllib.parse import urlsplit


@contextlib.contextmanager
def forwarded(address):
    """Gives an address on another loopback port that leads to `address`."""

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            target = ("127.0.0.1", urlsplit(address).port)
            with socket.create_connection(target) as server, contextlib.suppress(ConnectionError):
                others = {self.request: server, server: self.request}
                while data := (source := select.select(list(others), [], [])[0][0]).recv(2**16):
                    others[source].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as relay:
        relay.daemon_threads = True
        threading.Thread(target=relay.serve_forever).start()
        try:
            yield f"http://localhost:{relay.server_address[1]}/"
        finally:
            relay.shutdown()
