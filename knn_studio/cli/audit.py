"""`knn-studio audit`"""

from pathlib import Path
from typing import Annotated

import typer

from knn_studio.cli.opening import announce, open_space
from knn_studio.cli.options import AsJson, DatasetPath, FeaturesName, MetricName, Sample, Size
from knn_studio.cli.output import print_json, print_table, say, with_progress
from knn_studio.model.errors import InputError
from knn_studio.storage.dataset import Dataset
from knn_studio.workflows.audit import TITLES, Audit, Finding, Kind, estimate_seconds, survey
from knn_studio.workflows.report import write_report

TABLE_ROWS = 20
TABLE_NAMES = 3


def audit(
    dataset: DatasetPath,
    features: FeaturesName = "pixels",
    metric: MetricName = None,
    top: Annotated[
        int | None, typer.Option(min=1, help="List this many of each kind, whatever their score.")
    ] = None,
    sample: Sample = None,
    report: Annotated[
        Path | None, typer.Option(dir_okay=False, help="Also write this HTML file, with pictures.")
    ] = None,
    size: Size = None,
    as_json: AsJson = False,
) -> None:
    """Find duplicates, leaks between splits, likely wrong labels, outliers and blank images."""
    if report and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report's name must end in .html: {report}.")
    if report and not report.parent.is_dir():
        raise InputError(f"Cannot write {report}: there is no such folder.")
    space = open_space(dataset, size, features, metric)
    announce("This", estimate_seconds(space, sample), "With --sample, fewer images are checked.")
    found = with_progress(survey(space, sample)).findings(space.dataset)
    counts = {kind: min(top or each.flagged, len(each)) for kind, each in found.lists.items()}
    if report:
        write_report(report, found.dataset, found, counts)
    if as_json:
        print_json(_as_json(found, counts))
        return
    say(found.summary)
    for kind, ranked in found.lists.items():
        say("")
        say(f"{TITLES[kind]}: {ranked.flagged:,} flagged. {found.outlook(kind)}".rstrip())
        if shown := ranked[: top or min(ranked.flagged, TABLE_ROWS)]:
            rows = [_row(found.dataset, finding) for finding in shown]
            print_table(["score", "image", "label", "why", "evidence"], rows)
        if len(shown) < counts[kind]:
            say(f"And {counts[kind] - len(shown):,} more: see --top or --json.")


def _row(dataset: Dataset, finding: Finding) -> tuple[float, str, str, str, str]:
    suspect, *others = finding.items
    label = dataset.class_name(dataset.items.labels[suspect])
    if finding.suggested >= 0:
        label += f" -> {dataset.class_name(finding.suggested)}"
    names = ", ".join(dataset.items.names[item] for item in others[:TABLE_NAMES])
    if len(others) > TABLE_NAMES:
        names += f" and {len(others) - TABLE_NAMES:,} more"
    why = finding.reason + ", labels disagree" * finding.conflict
    return finding.score, dataset.items.names[suspect], label, why, names


def _as_json(found: Audit, counts: dict[Kind, int]) -> dict[str, object]:
    lists = {
        kind: [
            _entry(found.dataset, kind, finding)
            | {"score": finding.score, "reason": finding.reason}
            for finding in ranked[: counts[kind]]
        ]
        for kind, ranked in found.lists.items()
    }
    flagged = {kind: ranked.flagged for kind, ranked in found.lists.items()}
    return {"images": found.total, "checked": found.checked, "flagged": flagged} | lists


def _entry(dataset: Dataset, kind: Kind, finding: Finding) -> dict[str, object]:
    images: list[dict[str, object]] = [
        dict(zip(("split", "index"), dataset.place(item), strict=True))
        | {"name": dataset.items.names[item]}
        for item in finding.items
    ]
    match kind:
        case "duplicates":
            return {"items": images, "conflict": finding.conflict}
        case "leaks":
            places = {"test": images[0]["index"], "train": images[1]["index"]}
            return places | {"items": images, "conflict": finding.conflict}
        case "labels":
            given = dataset.class_name(dataset.items.labels[finding.items[0]])
            classes = {"given": given, "suggested": dataset.class_name(finding.suggested)}
            return images[0] | classes | {"neighbors": images[1:]}
        case "outliers":
            return images[0] | {"neighbors": images[1:]}
        case "blanks":
            return images[0]
