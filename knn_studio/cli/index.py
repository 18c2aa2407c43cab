"""`knn-studio index`"""

import time
from contextlib import nullcontext
from typing import Annotated

import typer

from knn_studio.cli.opening import embed_with_notice, open_data
from knn_studio.cli.options import AsJson, DatasetPath, FeaturesName, Size
from knn_studio.cli.output import print_json, print_table, warn, with_progress
from knn_studio.workflows.features.catalog import find_features
from knn_studio.workflows.features.cluster import Cluster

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
        data = open_data(dataset, size)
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
