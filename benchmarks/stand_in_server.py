"""An OpenAI-compatible server on loopback that answers at once, so that only genlake is timed."""

import json
import math
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        rating = zlib.crc32(self.rfile.read(int(self.headers["Content-Length"]))) % 3
        odds = {str(rating): 0.7, str(rating + 1): 0.3}
        top = [{"token": token, "logprob": math.log(p)} for token, p in odds.items()]
        choice = {
            "message": {"role": "assistant", "content": str(rating)},
            "finish_reason": "stop",
            "logprobs": {"content": [{"token": str(rating), "top_logprobs": top}]},
        }
        usage = {"prompt_tokens": 50, "completion_tokens": 2}
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps({"model": "m", "choices": [choice], "usage": usage}).encode())

    def log_message(self, *_: object) -> None:
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 64


@contextmanager
def stand_in_server() -> Iterator[str]:
    """Start the server, and yield its `base_url`."""
    with _Server(("127.0.0.1", 0), _Handler) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
