"""Reads an http or https address without ever leaving the caller waiting."""

import queue
import ssl
import threading
import urllib.request
from collections.abc import Generator
from contextlib import suppress
from http.client import HTTPException, IncompleteRead
from typing import IO, Any
from urllib.error import HTTPError, URLError
from urllib.parse import quote, urlsplit

import truststore

from knn_studio.model.errors import InputError

SILENCE_SECONDS = 30
POLL_SECONDS = 0.1
# Some bytes, and the length that the server announced, or 0.
Piece = tuple[bytes, int]


class _Redirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, request: Any, body: IO[bytes], *rest: Any) -> Any:
        body.close()  # Or it would be read to its end, however long.
        _check_scheme(rest[-1])
        return super().redirect_request(request, body, *rest)


def pieces(url: str) -> Generator[Piece, None, None]:
    """The content at an address, with an empty piece whenever the server keeps us waiting.

    Name lookups and sockets block, so a thread of its own does the reading.
    """
    arrived: queue.Queue[Piece | Exception | None] = queue.Queue(16)
    stopped = threading.Event()

    def hand_over(item: Piece | Exception | None) -> bool:
        while not stopped.is_set():
            with suppress(queue.Full):
                arrived.put(item, timeout=POLL_SECONDS)
                return True
        return False

    def receive() -> None:
        try:
            if all(map(hand_over, _read(url))):
                hand_over(None)
        except Exception as error:
            hand_over(error)

    threading.Thread(target=receive, daemon=True).start()
    try:
        while True:
            try:
                item = arrived.get(timeout=POLL_SECONDS)
            except queue.Empty:
                item = b"", 0
            if item is None:
                return
            if isinstance(item, Exception):
                raise InputError(f"Cannot download {url[:200]}: {_reason(item)}.") from item
            yield item
    finally:
        stopped.set()


def _read(url: str) -> Generator[Piece, None, None]:
    _check_scheme(url)
    secure = urllib.request.HTTPSHandler(context=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT))
    request = urllib.request.Request(
        quote(url, safe="%/:?#[]@!$&'()*+,;="), headers={"User-Agent": "knn-studio"}
    )
    try:
        response = urllib.request.build_opener(secure, _Redirects).open(
            request, timeout=SILENCE_SECONDS
        )
    except HTTPError as error:
        error.close()
        raise
    with response:
        length = response.length or 0
        yield b"", length
        while piece := response.read1(1 << 18):
            yield piece, length
        if response.length:
            raise IncompleteRead(b"")


def _check_scheme(url: str) -> None:
    if urlsplit(url).scheme not in ("http", "https"):
        raise ValueError("only http and https addresses are followed")


def _reason(error: Exception) -> str:
    if isinstance(error, HTTPError):
        return f"the server answered with status {error.code}"
    if isinstance(error, URLError):
        cause = getattr(error.reason, "strerror", None) or error.reason
        return f"no connection ({cause}). Check that you are online"
    if isinstance(error, TimeoutError):
        return "the server stopped answering"
    if isinstance(error, OSError | HTTPException):
        return "the connection was cut"
    return " ".join(str(error).split())
