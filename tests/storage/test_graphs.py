from knn_studio.storage.cache import cache_folder
from knn_studio.storage.graphs import cached_graph


def test_a_graph_is_built_again_only_if_damaged_or_another():
    assert cached_graph(("a",), lambda: b"first") == b"first"
    assert cached_graph(("a",), lambda: b"second") == b"first"
    (file,) = cache_folder().rglob("graph")
    file.write_bytes(file.read_bytes().replace(b"first", b"frost"))
    assert cached_graph(("a",), lambda: b"third") == b"third"
    assert cached_graph(("b",), lambda: b"fourth") == b"fourth"


def test_a_cache_that_cannot_be_written():
    cache_folder().touch()
    assert cached_graph((), lambda: b"graph") == b"graph"
