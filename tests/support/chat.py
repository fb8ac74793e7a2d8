"""A player that knows only its prompt, and a server for it that can be made to fail."""

import contextlib
import json
import threading
import zlib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def some_move(messages):
    """A legal move of Ice Dice, which depends on the prompt alone."""
    prompt = messages[0]["content"]
    moves = prompt.split("Legal moves:\n")[1].split("\n\n")[0].splitlines()
    assert len(moves) > 1, "A forced move needs no call."
    return f"Let me see.\nAnswer: {moves[zlib.crc32(prompt.encode()) % len(moves)]}"


def completion(text, finish_reason="stop"):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"content": text}}
    return 200, {"choices": [choice], "usage": {"prompt_tokens": 10, "completion_tokens": 2}}


@contextlib.contextmanager
def chat_server():
    """Set its `answer(number, request)`, which gives a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            with lock:
                server.requests.append(request | {"key": self.headers["Authorization"]})
                number = len(server.requests)
            status, body = server.answer(number, request) or completion(
                some_move(request["messages"])
            )
            with contextlib.suppress(OSError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("retry-after-ms", "1")
                self.send_header("Content-Length", str(len(content := json.dumps(body).encode())))
                self.end_headers()
                self.wfile.write(content)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    server, lock = Server(("127.0.0.1", 0), Handler), threading.Lock()
    server.requests, server.answer = [], lambda number, request: None
    server.url = f"http://127.0.0.1:{server.server_port}/v1"
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        yield server
        server.shutdown()
