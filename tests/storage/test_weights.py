"""Downloads from a stand-in for Hugging Face on loopback."""

import hashlib
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from knn_studio.model.errors import InputError
from knn_studio.model.steps import finish
from knn_studio.storage.weights import Published

CONTENT = bytes(range(256)) * 4096
WEIGHTS = Published("someone/tiny", "a" * 40, len(CONTENT), hashlib.sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(self.server.status)
        self.send_header("Content-Length", len(CONTENT))
        self.send_header("ETag", WEIGHTS.sha256)
        self.send_header("X-Repo-Commit", WEIGHTS.revision)
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        with suppress(OSError):
            self.wfile.write(self.server.content[:600_000])
            self.server.go_on.wait(10)
            self.wfile.write(self.server.content[600_000:])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.status, server.content, server.go_on = 200, CONTENT, threading.Event()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.go_on.set()
        server.shutdown()


def test_a_download_counts_bytes_can_be_cancelled_and_is_kept(hub):
    steps = WEIGHTS.fetch("Downloading")
    midway = next(step for step in steps if step.done)
    assert midway.done < midway.total == len(CONTENT)
    steps.close()
    assert not WEIGHTS.present
    hub.go_on.set()
    finish(WEIGHTS.fetch("Downloading"))
    hub.status = 404
    finish(WEIGHTS.fetch("Downloading"))
    assert WEIGHTS.path.read_bytes() == CONTENT


def test_a_damaged_file_is_reported_and_then_replaced(hub):
    hub.go_on.set()
    hub.content = CONTENT[::-1]
    with pytest.raises(InputError, match="damaged"):
        finish(WEIGHTS.fetch("Downloading"))
    hub.content = CONTENT
    finish(WEIGHTS.fetch("Downloading"))
    assert WEIGHTS.path.read_bytes() == CONTENT


def test_a_refusal_says_what_to_do(hub):
    hub.status = 404
    with pytest.raises(InputError, match=r"someone/tiny.*online.*folder"):
        finish(WEIGHTS.fetch("Downloading"))


def test_no_connection_says_what_to_do(hub):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(InputError, match="Check that you are online"):
        finish(WEIGHTS.fetch("Downloading"))
