import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from knn_studio.storage import downloads


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        with suppress(OSError):
            self.wfile.write(self.server.answers.get(self.path, b"HTTP/1.0 404 No\r\n\r\n"))
            if self.server.stalls:
                self.server.over.wait(10)


class Server(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.answers, self.requests, self.stalls, self.over = {}, 0, False, threading.Event()

    def serve(self, name, content=b"", status=200, **headers):
        lines = "".join(f"{key.replace('_', '-')}: {value}\r\n" for key, value in headers.items())
        self.answers[f"/{name}"] = f"HTTP/1.0 {status} X\r\n{lines}\r\n".encode() + content
        return f"http://127.0.0.1:{self.server_port}/{name}"

    def offer(self, name, content):
        url = self.serve(name, content, Content_Length=len(content))
        file = downloads.Remote(url, len(content), f"sha256:{hashlib.sha256(content).hexdigest()}")
        downloads.DOWNLOADS["pets"] = downloads.Download("pets", "Pets", (file,))
        return downloads.DOWNLOADS["pets"]


@pytest.fixture
def server(monkeypatch):
    """A loopback server. The real downloads are off the list while it runs."""
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr(downloads, "DOWNLOADS", {})
    with Server() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield running
        running.over.set()
        running.shutdown()
