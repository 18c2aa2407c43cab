"""What the audit finds and how fast, beside cleanlab, imagededup and CleanVision.

python -m benchmarks.audit known CIFAR10 TRUTH --features resnet18
python -m benchmarks.audit errors CIFAR10 TRUTH
python -m benchmarks.audit flips PHOTOS --features resnet18
python -m benchmarks.audit copies PHOTOS
"""

import io
import os
import shutil
import tempfile
from collections.abc import Iterable
from contextlib import redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer
from PIL import Image

import knn_studio as ks
from benchmarks.timing import best_of, print_table
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.audit import Audit, estimate_seconds, survey
from knn_studio.workflows.query import Space

app = typer.Typer(add_completion=False)
COPIES = {
    "half size": lambda image: image.resize((image.width // 2, image.height // 2)),
    "quality 60": lambda image: image,
    "mirrored": lambda image: image.transpose(Image.Transpose.FLIP_LEFT_RIGHT),
    "turned": lambda image: image.transpose(Image.Transpose.ROTATE_90),
}


def suspects(found: Audit) -> list[int]:
    return [finding.items[0] for finding in found.lists["labels"]]


def cleanlab_suspects(found: Audit) -> tuple[list[int], set[int]]:
    """Datalab's ranking from the same vectors and labels, and what it flags."""
    from cleanlab import Datalab

    with redirect_stdout(io.StringIO()):
        lab = Datalab({"label": found.dataset.items.labels}, label_name="label")
        vectors = np.array(found.survey.space.embedding.vectors, np.float32)
        lab.find_issues(features=vectors, issue_types={"label": {}})
    issues = lab.get_issues("label")
    ranking = np.argsort(issues["label_score"].to_numpy(), kind="stable")
    return ranking.tolist(), set(np.flatnonzero(issues["is_label_issue"]).tolist())


@app.command()
def known(cifar: Path, truth: Path, features: str = "pixels") -> None:
    """Recall of the known leaks and label errors among CIFAR-10's first 5,000 test images."""
    data = ks.open_dataset(cifar)
    ks.embed(data, features)
    seconds, found = best_of(1, lambda: ks.audit(data, features))
    again, _ = best_of(3, lambda: found.survey.findings(data))
    estimate = estimate_seconds(found.survey.space)
    print(f"Audit {seconds:.1f} s (estimated {estimate:.0f} s); after an edit {again:.2f} s")
    print("Flagged:", {kind: ranked.flagged for kind, ranked in found.lists.items()})
    print("Accuracy at k=1:", finish(found.accuracy_without(found.lists["leaks"].flagged, 1)))
    leaks, wrong = (
        np.loadtxt(truth / name, int, delimiter=",", skiprows=1, usecols=0) + data.train_count
        for name in ("cifar10-leaks.csv", "cifar10-label-errors.csv")
    )
    listed = np.isin(leaks, [leak.items[0] for leak in found.lists["leaks"][:500]])
    later = leaks >= data.train_count + 2500
    print(f"Known leaks in the first 500: {listed.sum()} of {len(leaks)}", end="; ")
    print(f"from test image 2,500 on: {listed[later].sum()} of {later.sum()}\n")

    print_recall({"kNN Studio": (suspects(found), found.lists["labels"].flagged)}, wrong, 50_000)


@app.command()
def errors(cifar: Path, truth: Path, features: str = "resnet18") -> None:
    """Recall of the known label errors beside cleanlab's, both given the test split alone."""
    data = ks.open_dataset(cifar)
    whole, tests = ks.embed(data, features), slice(data.train_count, None)
    alone = Dataset(data.path, data.classes, data.items[tests], len(data.items[tests]))
    space = Space(
        replace(whole, dataset=alone, vectors=whole.vectors[tests]), whole.features.metric
    )
    found = finish(survey(space)).findings(alone)
    ranking, flagged = cleanlab_suspects(found)
    rankings = {
        "kNN Studio": (suspects(found), found.lists["labels"].flagged),
        "cleanlab": (ranking, len(flagged)),
    }
    print_recall(rankings, np.loadtxt(truth / "cifar10-label-errors.csv", int, skiprows=1), 0)


def print_recall(rankings: dict[str, tuple[list[int], int]], wrong: np.ndarray, start: int) -> None:
    """How many `wrong` items lead each ranking, among the 5,000 from `start` that were judged."""
    rows = []
    for name, (ranking, count) in rankings.items():
        covered = [item for item in ranking if 0 <= item - start < 5000]
        hits = (f"{np.isin(wrong, covered[:top]).sum()}" for top in (50, 100, 250, 500))
        rows.append([name, *hits, f"{count:,}"])
    print_table([f"Of {len(wrong)} errors", "Top 50", "100", "250", "500", "Flagged"], rows)


@app.command()
def flips(photos: Path, features: str = "resnet18", seeds: int = 10) -> None:
    """Flip 5% of the labels at random, and look for them among as many top suspects."""
    data = ks.open_dataset(photos)
    surveyed, count = ks.audit(data, features).survey, len(data.items)
    shares: dict[str, list[list[float]]] = {"kNN Studio": [], "cleanlab": []}
    for seed in range(seeds):
        random, labels = np.random.default_rng(seed), data.items.labels.copy()
        flipped = random.choice(count, round(count * 0.05), replace=False)
        labels[flipped] += random.integers(1, len(data.classes), len(flipped))
        items = replace(data.items, labels=labels % len(data.classes))
        found = surveyed.findings(replace(data, items=items))
        ours = suspects(found)
        results = (ours, set(ours[: found.lists["labels"].flagged])), cleanlab_suspects(found)
        for name, (ranking, flagged) in zip(shares, results, strict=True):
            true = len(flagged & set(flipped))
            top = np.isin(flipped, ranking[: len(flipped)]).mean()
            shares[name].append([top, true / len(flipped), true / max(len(flagged), 1)])
    print_table(
        ["", "Flips in the top", "Flips flagged", "Flags that are flips", "Top, worst seed"],
        [
            [name, *(f"{share:.1%}" for share in (*np.mean(runs, axis=0), min(runs)[0]))]
            for name, runs in shares.items()
        ],
    )


def plant(photos: Path, folder: Path) -> dict[str, list[tuple[str, str]]]:
    """Copy the photos, and give every second one an altered copy. Returns those pairs by kind."""
    planted: dict[str, list[tuple[str, str]]] = {kind: [] for kind in COPIES}
    for number, file in enumerate(ks.open_dataset(photos).files):
        original, copy = f"{number}_original{file.suffix}", f"{number}_copy.jpg"
        shutil.copy(file, folder / original)
        if number % 2:
            kind = list(COPIES)[number // 2 % len(COPIES)]
            image = COPIES[kind](Image.fromarray(ks.read_image(file)))
            image.save(folder / copy, quality=60 if kind == "quality 60" else 90)
            planted[kind].append((original, copy))
    return planted


@app.command()
def copies(photos: Path) -> None:
    """Find planted copies in a folder, reading every file anew, with the libraries loaded."""
    from cleanvision import Imagelab
    from imagededup.methods import PHash

    def ours() -> Iterable[Iterable[str]]:
        os.environ["KNN_STUDIO_CACHE"] = tempfile.mkdtemp(dir=scratch)
        data = ks.open_dataset(folder)
        groups = ks.audit(data).lists["duplicates"]
        return [[data.items.names[item] for item in g.items] for g in groups[: groups.flagged]]

    def imagededup() -> Iterable[Iterable[str]]:
        found = PHash(verbose=False).find_duplicates(image_dir=folder)
        return {frozenset([name, *others]) for name, others in found.items() if others}

    def cleanvision() -> Iterable[Iterable[str]]:
        lab, kinds = Imagelab(str(folder), verbose=False), ("exact_duplicates", "near_duplicates")
        lab.find_issues({kind: {} for kind in kinds}, verbose=False)
        return [group for kind in kinds for group in lab.info[kind]["sets"]]

    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        (folder := Path(scratch, "photos")).mkdir()
        planted = plant(photos, folder)
        print(f"{len(list(folder.iterdir())):,} files\n")
        tools = {"kNN Studio": ours, "imagededup": imagededup, "CleanVision": cleanvision}
        for tool, work in tools.items():
            with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
                seconds, found = best_of(3, work)
            groups = [{Path(name).name for name in group} for group in found]
            recalls = (
                f"{np.mean([any(set(pair) <= group for group in groups) for pair in pairs]):.0%}"
                for pairs in planted.values()
            )
            false = sum(len({name.split("_")[0] for name in group}) > 1 for group in groups)
            rows.append([tool, f"{seconds:.2f} s", *recalls, f"{false} of {len(groups)}"])
    print_table(["", "Time", *COPIES, "Groups that join two originals"], rows)


if __name__ == "__main__":
    app()
