"""An audit as one HTML file that needs nothing else."""

import base64
import io
from collections.abc import Iterator
from functools import cache
from html import escape
from pathlib import Path
from string import Template

from PIL import Image

from knn_studio.model.audit.findings import TITLES, Finding, Kind
from knn_studio.storage.dataset import Dataset
from knn_studio.storage.images import as_image
from knn_studio.storage.writing import atomic
from knn_studio.workflows.audit import Audit

MOST_FINDINGS = 100
MOST_IMAGES = 8
_SIDE = 96
_LONGEST_TEXT = 200
_EXPLANATIONS: dict[Kind, str] = {
    "duplicates": "Each group shows one picture several times. The first is the one to keep.",
    "leaks": "A test image, then its twin in training. Leaks make test accuracy look too good.",
    "labels": "An image, then the neighbors that point to another class.",
    "outliers": "An image, then the nearest that the dataset has to it.",
    "blanks": "Images of one color, or nearly so.",
}
_PAGE = Template("""<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
  content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<title>Audit of $name</title>
<style>
:root { color-scheme: light dark; --page: #f5f6f8; --card: #fff; --ink: #1b1f27; --soft: #626b7a;
  --line: #dfe3e9; --accent: #2563eb; --alert: #b4400b }
@media (prefers-color-scheme: dark) { :root { --page: #15171c; --card: #1f232b; --ink: #e8eaee;
  --soft: #9aa3b2; --line: #323845; --accent: #7aa7ff; --alert: #ffa366 } }
body { max-width: 1200px; margin: 0 auto; padding: 40px 24px; background: var(--page);
  color: var(--ink); font: 15px/1.45 system-ui, sans-serif }
h1 { margin: 0; font-size: 30px; overflow-wrap: anywhere }
h2 { margin: 44px 0 0; font-size: 21px }
p { margin: 4px 0 14px; color: var(--soft) }
nav, .cards { display: flex; flex-wrap: wrap; gap: 12px }
nav a, article { padding: 12px 14px; background: var(--card); border: 1px solid var(--line);
  border-radius: 10px; break-inside: avoid }
nav a { flex: 1 1 130px; color: var(--soft); text-decoration: none }
nav b { display: block; color: var(--ink); font-size: 28px }
h3 { width: 0; min-width: 100%; margin: 0 0 8px; font-size: 13px; overflow-wrap: anywhere }
h3 span { color: var(--soft); font-weight: 400 }
h3 em { color: var(--alert); font-style: normal }
.images { display: flex; flex-wrap: wrap; gap: 8px }
figure { width: 96px; margin: 0; font-size: 12px }
img { display: block; width: 96px; height: 96px; margin-bottom: 4px; border-radius: 6px;
  object-fit: contain; background: var(--page) }
img.tiny { image-rendering: pixelated }
figure:first-child img { outline: 2px solid var(--accent); outline-offset: 1px }
figcaption * { display: block; overflow-wrap: anywhere }
small { color: var(--soft); font-size: 11px }
.cards + p { margin-top: 14px }
</style>
<h1>Audit of $name</h1>
<p>$summary Made by kNN Studio.</p>
<nav>$tiles</nav>
$sections
</html>
""")


def write_report(
    path: Path, dataset: Dataset, audit: Audit, counts: dict[Kind, int] | None = None
) -> None:
    """Report the first `counts` findings of each kind; by default, those that are flagged.

    At most MOST_FINDINGS of a kind and MOST_IMAGES of a finding are pictured: about 10 MB at worst.
    """
    figure = cache(lambda item: _figure(dataset, item))
    tiles, sections = [], []
    for kind, ranked in audit.lists.items():
        count = max(min((counts or {}).get(kind, ranked.flagged), len(ranked)), 0)
        tiles.append(f'<a href="#{kind}"><b>{count:,}</b>{TITLES[kind]}</a>')
        cards = "\n".join(
            f"<article><h3>{' · '.join(_heading(dataset, finding))}</h3><div class=images>"
            f"{''.join(map(figure, finding.items[:MOST_IMAGES]))}</div></article>"
            for finding in ranked[: min(count, MOST_FINDINGS)]
        )
        sections.append(
            f'<h2 id="{kind}">{TITLES[kind]}</h2>'
            f"<p>{_EXPLANATIONS[kind] if count else 'None flagged.'} {audit.outlook(kind)}</p>"
            f"<div class=cards>{cards}</div>"
        )
        if count > MOST_FINDINGS:
            sections.append(f"<p>The first {MOST_FINDINGS} of {count:,} are shown.</p>")
    page = _PAGE.substitute(
        name=_text(dataset.name),
        summary=escape(audit.summary),
        tiles="".join(tiles),
        sections="\n".join(sections),
    )
    with atomic(path) as temporary:
        temporary.write_text(page, encoding="utf-8", errors="backslashreplace")


def _text(text: str) -> str:
    return escape(text if len(text) <= _LONGEST_TEXT else f"…{text[-_LONGEST_TEXT:]}")


def _heading(dataset: Dataset, finding: Finding) -> Iterator[str]:
    if finding.suggested >= 0:
        given = dataset.class_name(dataset.items.labels[finding.items[0]])
        yield f"{_text(given)} → {_text(dataset.class_name(finding.suggested))}"
    yield finding.reason
    if finding.conflict:
        yield "<em>labels disagree</em>"
    if len(finding.items) > MOST_IMAGES:
        yield f"<span>{MOST_IMAGES} of {len(finding.items):,} shown</span>"
    yield f"<span>{finding.score:.2f}</span>"


def _figure(dataset: Dataset, item: int) -> str:
    image = as_image(dataset.preview(item, _SIDE))
    image.thumbnail((_SIDE, _SIDE), Image.Resampling.LANCZOS)
    tiny = max(image.size) <= _SIDE // 2
    encoding = "png" if tiny else "jpeg"
    image.save(content := io.BytesIO(), encoding)
    source = f"data:image/{encoding};base64,{base64.b64encode(content.getvalue()).decode()}"
    label = _text(dataset.class_name(dataset.items.labels[item]))
    return (
        f'<figure><img class="{"tiny" if tiny else "photo"}" alt="{label}" src="{source}">'
        f"<figcaption><span>{label}</span><small>{_text(dataset.items.names[item])}</small>"
        "</figcaption></figure>"
    )
