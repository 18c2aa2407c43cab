"""`knn-studio query`"""

from pathlib import Path
from typing import Annotated, Any

import typer

from knn_studio.cli.opening import open_space
from knn_studio.cli.options import AsJson, DatasetPath, FeaturesName, MetricName, Size, Votes
from knn_studio.cli.output import print_json, print_table, say
from knn_studio.model.parallel import map_blocks
from knn_studio.model.votes import Weighting
from knn_studio.workflows.query import Query, Space


def query(
    dataset: DatasetPath,
    images: Annotated[list[Path], typer.Argument(help="The images to classify.")],
    k: Annotated[int | None, typer.Option("-k", min=1, help="Neighbors; 5 by default.")] = None,
    metric: MetricName = None,
    features: FeaturesName = "pixels",
    votes: Votes = "equal",
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Find each image's nearest training images, and let them vote."""
    space = open_space(dataset, size, features, metric)
    _ = space.index  # Built now, on all cores.
    answers = map_blocks(lambda one: _answer(space, images[one.start], k, votes), len(images), 1)
    if as_json:
        print_json(answers)
        return
    for answer in answers:
        say(f"{answer['image']}: {_verdict(answer)}")
        rows = [
            (rank, near["label"] or "", near["distance"], near["index"], near["name"])
            for rank, near in enumerate(answer["neighbors"], 1)
        ]
        print_table(["rank", "class", "distance", "index", "name"], rows)


def _answer(space: Space, image: Path, k: int | None, weighting: Weighting) -> dict[str, Any]:
    data = space.dataset
    query = Query.of(data, image)
    found = space.classify(query, k)
    vote = found.vote(len(found), weighting)
    names: list[str | None] = [*data.classes, None]
    columns = zip(found.items.tolist(), found.labels, found.distances.tolist(), strict=True)
    return {
        "image": str(image),
        "label": names[vote.winner],
        "votes": {names[label]: n for label, n in zip(vote.labels, vote.counts, strict=True)},
        "shares": {names[label]: s for label, s in zip(vote.labels, vote.shares, strict=True)},
        "tied": vote.tied,
        "left_out": query.in_training,
        "neighbors": [
            {"index": item, "name": data.train.names[item], "label": names[label], "distance": far}
            for item, label, far in columns
        ],
    }


def _verdict(answer: dict[str, Any]) -> str:
    votes = ", ".join(
        f"{name} {count} ({answer['shares'][name]:.0%})" for name, count in answer["votes"].items()
    )
    parts = [f"{answer['label']}. Votes: {votes}." if votes else "a vote needs labeled images."]
    if answer["tied"]:
        parts.append("A tie, won by the nearest neighbor.")
    if answer["left_out"]:
        parts.append("This training image is left out of its own neighbors.")
    return " ".join(parts)
