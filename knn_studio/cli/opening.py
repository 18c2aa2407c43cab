"""Gets a dataset ready for a command, and tells the user what that skips or how long it takes."""

from pathlib import Path

from knn_studio.cli.output import warn, with_progress
from knn_studio.model.metrics import Metric
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.opening import load_dataset
from knn_studio.workflows.features.base import Embedding, Features
from knn_studio.workflows.features.catalog import find_features
from knn_studio.workflows.query import Space
from knn_studio.workflows.wording import counted, duration, megabytes

NOTICE_SECONDS = 20


def open_data(path: Path, size: int | None) -> Dataset:
    dataset = with_progress(load_dataset(path, size))
    if dataset.skipped:
        warn(f"Skipped {counted(len(dataset.skipped), 'dataset file')}; see `knn-studio info`.")
    return dataset


def open_space(path: Path, size: int | None, features: str, metric: Metric | None) -> Space:
    chosen = find_features(features)
    return Space(embed_with_notice(chosen, open_data(path, size)), metric or chosen.metric)


def embed_with_notice(features: Features, dataset: Dataset) -> Embedding:
    """Embed with a progress bar, after announcing a download or a long wait."""
    plan = features.plan(dataset)
    if plan.download:
        warn(f"Downloading {features.title}, {megabytes(plan.download)}.")
    announce(f"Computing {features.title} for {counted(plan.images, 'image')}", plan.seconds)
    return with_progress(features.embed(dataset))


def announce(work: str, seconds: float, advice: str = "") -> None:
    if seconds > NOTICE_SECONDS:
        warn(f"{work} takes {duration(seconds)}. {advice}".rstrip())
