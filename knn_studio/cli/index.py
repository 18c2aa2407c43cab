"""`knn-studio index`"""

import time
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from knn_studio.cli.options import AsJson, DatasetPath, FeaturesName, Size
from knn_studio.cli.output import print_json, print_table, warn, with_progress
from knn_studio.model.metrics import Metric
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.opening import load_dataset
from knn_studio.workflows.features.base import Embedding, Features
from knn_studio.workflows.features.catalog import find_features
from knn_studio.workflows.features.cluster import Cluster
from knn_studio.workflows.query import Space

NOTICE_SECONDS = 10
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run the network on this Dask cluster: tcp://HOST:8786."),
]


def index(
    dataset: DatasetPath,
    features: FeaturesName,
    size: Size = None,
    scheduler: Scheduler = None,
    as_json: AsJson = False,
) -> None:
    """Compute a dataset's features ahead of time. A run that was stopped resumes."""
    chosen, start = find_features(features), time.perf_counter()
    # Before a long read, so that a wrong address shows at once.
    with nullcontext() if scheduler is None else Cluster(scheduler) as cluster:
        data = with_progress(load_dataset(dataset, size))
        if cluster and not cluster.takes(chosen):
            warn(f"The cluster is not needed for {chosen.title}, so this machine does the work.")
        if cluster:
            embedding = with_progress(cluster.embed(chosen, data))
        else:
            embedding = embed_with_notice(chosen, data)
    devices = cluster.devices if cluster and cluster.devices else {embedding.device}
    facts: dict[str, str | int | float] = {
        "features": chosen.name,
        "images": len(embedding.vectors),
        "computed": embedding.computed,
        "length": embedding.vectors.shape[1],
        "device": ", ".join(sorted(devices)),
        "seconds": round(time.perf_counter() - start, 3),
    }
    if as_json:
        print_json(facts)
    else:
        print_table(list(facts), [list(facts.values())])


def open_space(path: Path, size: int | None, features: str, metric: Metric | None) -> Space:
    """A dataset ready to search, for the commands that take `--features`."""
    chosen = find_features(features)
    dataset = with_progress(load_dataset(path, size))
    if dataset.skipped:
        warn(f"Skipped {len(dataset.skipped):,} dataset files; `knn-studio info` lists them.")
    return Space(embed_with_notice(chosen, dataset), metric or chosen.metric)


def embed_with_notice(features: Features, dataset: Dataset) -> Embedding:
    """Embed with a progress bar, after announcing a download or a long wait."""
    plan = features.plan(dataset)
    if plan.download:
        warn(f"Downloading {features.title}, {plan.download / 1e6:,.0f} MB.")
    if (seconds := plan.seconds) > NOTICE_SECONDS:
        wait = f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:,.0f} minutes"
        warn(f"Computing {features.title} for {plan.images:,} images takes about {wait}.")
    return with_progress(features.embed(dataset))
