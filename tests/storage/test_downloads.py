import base64
import json
import shutil
from pathlib import Path

import pytest

import knn_studio as ks
from knn_studio.cli.main import run
from knn_studio.model.steps import finish
from knn_studio.storage import downloads
from knn_studio.storage.cache import clear_cache
from knn_studio.storage.downloads import download, fetch_image


@pytest.fixture
def content(pets):
    return Path(shutil.make_archive(pets, "gztar", pets)).read_bytes()


def test_a_download_opens_and_outlives_the_cache(server, content):
    offer, steps = server.offer("pets.tgz", content), []
    assert not offer.present
    assert finish(download("pets"), steps.append) == offer.path
    assert (steps[0].done, steps[-1].done, steps[0].total) == (0, len(content), len(content))
    clear_cache()
    assert (offer.present, ks.open_dataset(offer.path).classes) == (True, ["cat", "dog", "panda"])
    finish(download("pets"))
    assert server.requests == 1
    (offer.path / "pets.tgz").write_bytes(content[::-1])
    assert (finish(download("pets")) / "pets.tgz").read_bytes() == content


def test_the_command_shows_the_size_first(server, content, capsys):
    offer = server.offer("pets.tgz", content)
    assert run(["download", "pets", "--json"]) == 0
    printed = capsys.readouterr()
    assert (json.loads(printed.out)["path"], "MB" in printed.err) == (str(offer.path), True)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ({"content": b"abc", "Content_Length": 6}, "connection was cut"),
        ({"content": b"abc"}, "wrong checksum"),
        ({"content": b"abcdeX"}, "wrong checksum"),
        ({"content": b"abcdefg"}, "larger"),
        ({"status": 503}, "status 503"),
    ],
)
def test_a_bad_download_leaves_nothing(server, answer, cause):
    offer = server.offer("a.tgz", b"abcdef")
    server.serve("a.tgz", **answer)
    with pytest.raises(ks.InputError, match=cause):
        finish(download("pets"))
    assert not list(offer.path.iterdir())


def test_being_offline_is_said_plainly(server):
    server.offer("a.tgz", b"abcdef")
    server.shutdown()
    server.server_close()
    with pytest.raises(ks.InputError, match="Check that you are online"):
        finish(download("pets"))


def test_a_stalled_download_can_be_cancelled(server):
    offer, server.stalls = server.offer("a.tgz", b"abcdef"), True
    server.serve("a.tgz", b"abc", Content_Length=6)
    steps = download("pets")
    next(step for step in steps if step.done == 3)
    assert next(steps).done == 3
    steps.close()
    assert not list(offer.path.iterdir())


def test_an_image_is_fetched_across_a_redirect(server):
    url = server.serve("a%20%C3%A9", status=302, Location=server.serve("b.png", b"image"))
    assert finish(fetch_image(url.replace("%20%C3%A9", " é"))) == b"image"


def test_only_http_is_followed(server, black):
    ftp = f"ftp://127.0.0.1:{server.server_port}/a"
    for url in (black.as_uri(), ftp, server.serve("a", status=302, Location=ftp)):
        with pytest.raises(ks.InputError, match="only http and https"):
            finish(fetch_image(url))
    with pytest.raises(ks.InputError, match="Cannot download"):
        finish(fetch_image(server.serve("b", status=302, Location=black.as_uri())))


def test_the_limit_on_size(server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_IMAGE_BYTES", 9)
    announced = server.serve("a", Content_Length=10)
    for url in (announced, server.serve("b", bytes(10)), "data:," + "x" * 10):
        with pytest.raises(ks.InputError, match="over the limit"):
            finish(fetch_image(url))


def test_the_limit_on_time_covers_the_headers_too(server, monkeypatch):
    monkeypatch.setattr(downloads, "MAX_IMAGE_SECONDS", 0.05)
    url, server.stalls = server.serve("a"), True
    server.answers["/a"] = b"HTTP/1.0 200 OK\r\nSlow"
    with pytest.raises(ks.InputError, match="took over"):
        finish(fetch_image(url))


def test_data_urls():
    text = base64.b64encode(content := bytes(range(256))).decode()
    for form in (text, text.rstrip("="), text.replace("+", "%2B"), f"{text[:9]}\n{text[9:]}"):
        assert finish(fetch_image(f"data:image/png;base64,{form}")) == content
    assert finish(fetch_image("DATA:,a%00")) == b"a\0"
    with pytest.raises(ks.InputError, match="damaged"):
        finish(fetch_image("data:;base64,a"))
