"""A provider that fails as each request's x-fault header asks, at a byte that x-seed picks."""

import gzip
import json
import socket
import struct
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

from tests.support import chat

TEXT = "x = 2. z = 1. y = 3."
WRONG_CLAIM = "z = 1"
CORRECTED = "x = 2. z = 2. y = 3."
FAULTS = ("none", "reset", "stall", "hang_up", "end_early", "garbage", "bad_chunk", "bad_gzip", "not_http")


class FaultyProvider(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.busy: set[socket.socket] = set()
        self.idle: set[socket.socket] = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def close_idle(self) -> None:
        """The proxy keeps these for reuse, which is no leak."""
        for connection in list(self.idle):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: FaultyProvider

    def handle(self) -> None:
        with suppress(OSError):
            super().handle()
        self.server.idle.discard(self.connection)
        self.server.busy.discard(self.connection)

    def do_POST(self) -> None:
        self.server.idle.discard(self.connection)
        self.server.busy.add(self.connection)
        self.close_connection = True
        fault, self._random = self.headers["x-fault"], Random(self.headers["x-seed"])
        request = self.rfile.read(length := int(self.headers["content-length"]))
        if len(request) < length:
            return
        self._streams = json.loads(request)["stream"]
        body = chat.stream(chat.words(TEXT)) if self._streams else chat.completion(TEXT)
        at = self._random.randrange(len(body))
        getattr(self, f"_{fault}")(body[:at], body[at:])
        if not self.close_connection:
            self.server.idle.add(self.connection)
            self.server.busy.discard(self.connection)

    def _none(self, head: bytes, tail: bytes) -> None:
        self._begin(head, tail)
        self._end()

    def _reset(self, head: bytes, _: bytes) -> None:
        self._perhaps_begin(head)
        self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        self.connection.close()

    def _stall(self, head: bytes, _: bytes) -> None:
        self._perhaps_begin(head)
        self.rfile.read()

    def _hang_up(self, head: bytes, _: bytes) -> None:
        self._perhaps_begin(head)

    def _end_early(self, head: bytes, _: bytes) -> None:
        self._begin(head)
        self._end()

    def _garbage(self, head: bytes, tail: bytes) -> None:
        self._begin(head, self._random.randbytes(200), tail)
        self._end()

    def _bad_chunk(self, head: bytes, _: bytes) -> None:
        self._begin(head)
        self.wfile.write(b"not a length\r\n")
        self.rfile.read()

    def _bad_gzip(self, head: bytes, _: bytes) -> None:
        self._begin(gzip.compress(head)[:-12], self._random.randbytes(200), encoding="gzip")
        self._end()

    def _not_http(self, *_: bytes) -> None:
        self.wfile.write(self._random.randbytes(200))
        self.rfile.read()

    def _flood(self, *_: bytes) -> None:
        """Ends only when the proxy hangs up."""
        self._begin()
        while True:
            self._write(b": %b\n" % (b"-" * 60_000))

    def _perhaps_begin(self, head: bytes) -> None:
        if self._random.random() < 0.8:
            self._begin(head)

    def _begin(self, *parts: bytes, encoding: str | None = None) -> None:
        self.send_response(200)
        self.send_header("content-type", "text/event-stream" if self._streams else "application/json")
        self.send_header("transfer-encoding", "chunked")
        if encoding:
            self.send_header("content-encoding", encoding)
        self.end_headers()
        for part in filter(None, parts):
            self._write(part)
            time.sleep(self._random.choice([0, 0.03]))  # what follows may come in the same read, or not

    def _write(self, part: bytes) -> None:
        self.wfile.write(b"%x\r\n%b\r\n" % (len(part), part))

    def _end(self) -> None:
        self._write(b"")
        self.close_connection = False

    def log_message(self, *_: object) -> None:
        pass
