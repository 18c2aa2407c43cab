"""A real Dask scheduler and real workers, all on the loopback address."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace

import numpy as np
import pytest
from safetensors.numpy import save_file

from knn_studio import InputError, embed, open_dataset
from knn_studio.cli.main import run
from knn_studio.model.steps import finish
from knn_studio.storage.weights import Published
from knn_studio.workflows.features import cluster, worker
from knn_studio.workflows.features.catalog import find_features
from knn_studio.workflows.features.cluster import Cluster
from knn_studio.workflows.features.encoding import Batch, encode_batch
from tests.networks import resnet_tensors, save_encoder
from tests.pictures import photo, save_tree

distributed = pytest.importorskip("distributed")
psutil = pytest.importorskip("psutil")
COUNT = 60
# Even without a dashboard, Dask serves HTTP at this address.
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@contextmanager
def dask(folder, *arguments):
    """A process with a cache and a data folder of its own, as on another machine."""
    own = dict.fromkeys(["KNN_STUDIO_CACHE", "KNN_STUDIO_HOME", "DASK_TEMPORARY_DIRECTORY"], folder)
    command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
    with subprocess.Popen(command, env=os.environ | own, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def started(folder, workers):
    """The scheduler's address, and its process followed by the workers'."""
    file = folder / "scheduler.json"
    with ExitStack() as stack:
        commands = [["scheduler", "--port", "0"]]
        commands += [["worker", "--nthreads", "1", "--no-nanny"]] * workers
        processes = [
            stack.enter_context(dask(str(folder), *command, "--scheduler-file", file))
            for command in commands
        ]
        until(lambda: file.exists() and file.read_text().endswith("}"))
        address = json.loads(file.read_text())["address"]
        with distributed.Client(address, set_as_default=False) as client:
            until(lambda: len(client.nthreads()) == workers)
        yield address, processes


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with started(tmp_path_factory.mktemp("cluster"), 2) as found:
        yield found


@pytest.fixture
def address(running):
    return running[0]


@pytest.fixture(autouse=True)
def _small_batches(monkeypatch):
    monkeypatch.setattr(cluster, "BATCH", 2)


@pytest.fixture
def photos(tmp_path):
    names = [f"{number % 2}/{number}.png" for number in range(COUNT)]
    return open_dataset(save_tree(tmp_path / "photos", names, 70, 90))


@pytest.fixture
def encoder(tmp_path):
    return save_encoder(tmp_path / "tiny.onnx")


@pytest.fixture
def expected(photos, encoder, tmp_path):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("KNN_STUDIO_CACHE", str(tmp_path / "local"))
        return embed(photos, encoder).vectors


def partly(steps):
    next(step for step in steps if step.task.startswith("Computing") and step.done >= 6)
    return steps


def test_the_cluster_fills_the_local_cache(address, photos, encoder, expected, capsys):
    command = ["index", photos.path, "--features", encoder, "--scheduler", address, "--json"]
    assert run(list(map(str, command))) == 0
    printed = capsys.readouterr()
    assert (json.loads(printed.out)["computed"], printed.err) == (COUNT, "")
    cached = embed(photos, encoder)
    assert cached.computed == 0
    assert np.array_equal(cached.vectors, expected)


def test_small_images_are_sent_so_workers_need_only_the_weights(address, pets, tmp_path):
    data = open_dataset(pets)
    shutil.rmtree(pets)
    save_file(resnet_tensors(), weights := tmp_path / "model.safetensors")
    found = embed(data, weights, scheduler=address)
    batch = Batch(finish(found.features.prepare()), list(data.items.images), data.keys)
    assert np.array_equal(found.vectors, encode_batch(batch))


def test_a_stopped_run_resumes(address, photos, encoder, expected):
    with Cluster(address) as remote:
        partly(remote.embed(find_features(encoder), photos)).close()
        assert all(each.status != "LISTEN" for each in psutil.Process().net_connections())
    resumed = embed(photos, encoder, scheduler=address)
    assert 0 < resumed.computed <= COUNT - 6
    assert np.array_equal(resumed.vectors, expected)


def test_little_work_is_under_way_at_once(address, encoder):
    model, sent = finish(find_features(encoder).prepare()), []
    batch = Batch(model, [photo(8, 8)], np.zeros(1, np.uint64))
    batches = (sent.append(batch) or batch for _ in range(1000))
    with Cluster(address) as remote, closing(remote._run(batches)) as results:
        next(filter(None, results))
    assert len(sent) <= 4


def test_a_file_that_workers_cannot_read_is_named(address, photos, encoder):
    photos.files[9].unlink()
    with pytest.raises(InputError, match=f"worker.*{photos.files[9].name}.*same path"):
        embed(photos, encoder, scheduler=address)


@pytest.mark.parametrize("gain", [None, 2.0])
def test_workers_refuse_a_missing_or_different_model(gain, address, photos, encoder):
    with Cluster(address) as remote:
        model = finish(find_features(encoder).prepare())
        save_encoder(encoder, gain=gain) if gain else encoder.unlink()
        with pytest.raises(InputError, match=r"tiny.onnx.*model at the same path"):
            list(remote._run([Batch(model, [photo(8, 8)], photos.keys[:1])]))


def test_a_worker_falls_back_on_its_own_download(encoder, tmp_path, monkeypatch):
    model = finish(find_features(encoder).prepare())
    published = Published("some/model", "main", 1, model.checksum)
    monkeypatch.setitem(worker.PUBLISHED, model.checksum, published)
    published.path.parent.mkdir(parents=True)
    shutil.copy(encoder, published.path)
    batch = Batch(model, [photo(8, 8)], np.zeros(1, np.uint64))
    elsewhere = replace(batch, model=replace(model, file=tmp_path / "absent"))
    assert np.array_equal(worker.work(worker.VERSION, elsewhere)[0], encode_batch(batch))


def test_workers_of_another_version_refuse(address, photos, encoder, monkeypatch):
    monkeypatch.setattr(cluster, "VERSION", 0)
    with pytest.raises(InputError, match=r"worker.*same version"):
        embed(photos, encoder, scheduler=address)


def test_cheap_features_stay_here(address, pets, capsys):
    assert run(["index", str(pets), "--features", "histogram", "--scheduler", address]) == 0
    assert "not needed" in capsys.readouterr().err


def test_an_unreachable_scheduler_is_one_line(pets, encoder, monkeypatch, capsys):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        for address in (f"tcp://127.0.0.1:{closed.getsockname()[1]}", "127.0.0.1"):
            assert run(["index", str(pets), "--features", str(encoder), "--scheduler", address])
            (line,) = capsys.readouterr().err.splitlines()
            assert f"Cannot reach a Dask scheduler at '{address}'" in line


def test_without_dask_the_extra_is_named(photos, encoder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(InputError, match=r"knn-studio\[cluster\]"):
        embed(photos, encoder, scheduler="127.0.0.1")


def test_the_cluster_dies_piece_by_piece(photos, encoder, expected, tmp_path, monkeypatch):
    features = find_features(encoder)
    with started(tmp_path, 2) as (address, (scheduler, first, second)), Cluster(address) as remote:
        # Frozen first, so that it is sure to take work with it.
        steps = partly(remote.embed(features, photos))
        psutil.Process(first.pid).suspend()
        for _ in range(10):
            next(steps)
        first.kill()
        found = finish(steps)
        assert found.computed == COUNT
        assert np.array_equal(found.vectors, expected)

        monkeypatch.setenv("KNN_STUDIO_CACHE", str(tmp_path / "fresh"))
        monkeypatch.setattr(cluster, "EMPTY_SECONDS", 0.5)
        steps = partly(remote.embed(features, photos))
        second.kill()
        with pytest.raises(InputError, match="has no workers"):
            finish(steps)

        monkeypatch.setattr(cluster, "EMPTY_SECONDS", 60)
        steps = remote.embed(features, photos)
        next(step for step in steps if step.task.startswith("Computing"))
        scheduler.kill()
        with pytest.raises(InputError, match="was lost"):
            finish(steps)
    resumed = embed(photos, encoder)
    assert resumed.computed <= COUNT - 6
    assert np.array_equal(resumed.vectors, expected)
