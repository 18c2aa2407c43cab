from knn_studio.storage.blobs import Blob
from knn_studio.storage.cache import cache_folder


def test_only_intact_content_comes_back_and_only_under_its_identity():
    Blob("graphs", "a").write(b"first")
    assert Blob("graphs", "a").read() == b"first"
    assert Blob("graphs", "b").read() is None
    (file,) = cache_folder().glob("graphs/*/*")
    file.write_bytes(file.read_bytes().replace(b"first", b"frost"))
    assert Blob("graphs", "a").read() is None


def test_a_cache_that_cannot_be_written():
    cache_folder().touch()
    Blob("graphs").write(b"graph")
    assert Blob("graphs").read() is None
