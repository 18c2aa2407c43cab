"""Reads the rows of a CSV list of images, as Kaggle or a spreadsheet saves it."""

import csv
import io
import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

from knn_studio.model.errors import InputError
from knn_studio.storage.formats import layout
from knn_studio.storage.images import SUFFIXES as IMAGE_SUFFIXES
from knn_studio.storage.writing import FORMULA_STARTS

SUFFIXES = (".csv", ".tsv")
MAX_BYTES = 500 * 10**6
# Column names without case, spaces or punctuation, the most telling first.
FILE = (
    *("path", "filepath", "filepaths", "imagepath", "imgpath", "filename", "filenames", "file"),
    *("imagefile", "imagename", "imgname", "image", "images", "img", "photo", "picture"),
    *("imageid", "imgid", "idcode", "id", "name"),
)
LABEL = ("label", "labels", "classname", "class", "category", "species", "breed", "target")
SPLIT = ("split", "set", "subset", "dataset", "partition", "usage", "isvalid", "istest", "istrain")
FLAGS = {
    "isvalid": (layout.TRAIN, layout.VALIDATION),
    "istest": (layout.TRAIN, layout.TEST),
    "istrain": (layout.TEST, layout.TRAIN),
}
TRUTH = {"0": 0, "false": 0, "no": 0, "1": 1, "true": 1, "yes": 1}
MISSING = {"", "NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null"}
HEADER_WITHIN = 30
SAMPLE = 50_000
Line = tuple[int, list[str]]


class Row(NamedTuple):
    line: int
    file: str
    label: str | None
    split: str


class _Columns(NamedTuple):
    header: list[str]
    file: int
    label: int | None
    split: int | None


def read_rows(file: Path) -> list[Row]:
    """Every row that is not blank. Whatever could be read in two ways is an InputError."""
    if file.stat().st_size > MAX_BYTES:
        raise InputError(f"{file} is over the limit of {MAX_BYTES // 10**6} MB for a list.")
    start = _text(file, SAMPLE)
    delimiter = max(",;\t|", key=lambda mark: _fit(_lines(file, start, mark, strict=False)))
    # A large table of something else is turned down by its start.
    top = _lines(file, start, delimiter, strict=False)
    _columns(file, top[:-1] if len(start) == SAMPLE and len(top) > 1 else top)
    lines = _lines(file, _text(file), delimiter, strict=True)
    columns, first = _columns(file, lines)
    body = (line for line in lines[first:] if list(map(_plain, line[1][:2])) != columns.header[:2])
    return [_row(file, number, cells, columns) for number, cells in body]


def _text(file: Path, length: int = -1) -> str:
    try:
        with file.open(encoding="utf-8-sig") as stream:
            return stream.read(length)
    except UnicodeError as error:
        raise InputError(f"{file} is not UTF-8 text. Save it as CSV UTF-8.") from error


def _lines(file: Path, text: str, delimiter: str, strict: bool) -> list[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    lines = []
    try:
        for cells in reader:
            cells = [cell.strip() for cell in cells]
            if strict and any(cell.count("\n") and cell.count(delimiter) > 1 for cell in cells):
                raise csv.Error("a quotation mark before it is never closed")
            if any(cells):
                lines.append((reader.line_num, cells))
    except csv.Error as error:
        raise InputError(f"{file}, line {reader.line_num}: {error}.") from error
    return lines


def _fit(lines: list[Line]) -> tuple[int, int]:
    """How well a delimiter suits: the column names that it brings out, then the rows it splits."""
    known = {*FILE, *LABEL, *SPLIT}
    named = (sum(_plain(cell) in known for cell in cells) for _, cells in lines[:HEADER_WITHIN])
    return max(named, default=0), sum(len(cells) > 1 for _, cells in lines)


def _plain(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell).lower()


def _is_image(cell: str) -> bool:
    return cell[cell.rfind(".") :].lower() in IMAGE_SUFFIXES


def _named(header: list[str], names: tuple[str, ...]) -> int | None:
    return next((header.index(name) for name in names if name in header), None)


def _columns(file: Path, lines: list[Line]) -> tuple[_Columns, int]:
    """The columns, and the position in `lines` of the first row of data."""
    top = [cells for _, cells in lines[:HEADER_WITHIN]]
    first = next((i for i, cells in enumerate(top) if any(map(_is_image, cells))), len(top))
    headers = [[_plain(cell) for cell in cells] for cells in top[:first]]
    scores = [
        (
            sum(_named(names, kind) is not None for kind in (FILE, LABEL, SPLIT)),
            sum(map(bool, names)),
        )
        for names in headers
    ]
    sample = top[first] if first < len(top) else []
    header: list[str] = []
    if scores and max(scores)[0]:
        first = scores.index(max(scores)) + 1
        header = headers[first - 1]
    with_suffix = [column for column, cell in enumerate(sample) if _is_image(cell)]
    named = _named(header, FILE)
    path = with_suffix[0] if with_suffix and named not in with_suffix else named
    if path is None:
        raise InputError(f"{file} has no column of images. Name one `path` or `id`.")
    label, split = _named(header, LABEL), _named(header, SPLIT)
    if label is not None and header.count(header[label]) > 1:
        raise InputError(f"{file} has two columns named `{header[label]}`. Rename one.")
    others = [
        column
        for column, name in enumerate(header or sample)
        if name and column not in (path, label, split) and name not in (*FILE, "unnamed0", "index")
    ]
    if split is None:
        split = next((c for c in others if _holds_splits(lines[first:], c, label, others)), None)
        others = [column for column in others if column != split]
    if label is None and len(others) > 1:
        raise InputError(f"{file} has several columns that may hold the class. Name one `label`.")
    return _Columns(header, path, others[0] if label is None and others else label, split), first


def _holds_splits(lines: list[Line], column: int, label: int | None, others: list[int]) -> bool:
    values = {cells[column] for _, cells in lines if column < len(cells)} - {""}
    return (
        (label is not None or len(others) > 1)
        and bool(values)
        and all(map(layout.split_named, values))
    )


def _row(file: Path, number: int, cells: list[str], columns: _Columns) -> Row:
    def cell(column: int | None) -> str:
        text = cells[column] if column is not None and column < len(cells) else ""
        # The mark that keeps a spreadsheet from taking our exports' text for a formula.
        return text[1:] if text[:1] == "'" and text[1:].startswith(FORMULA_STARTS) else text

    if columns.header and any(cells[len(columns.header) :]):
        raise InputError(f"{file}, line {number}: more cells than the header has. Quote the text.")
    given = unicodedata.normalize("NFKC", cell(columns.split))
    flag = FLAGS.get("".join(columns.header[columns.split :][:1])) if given else None
    if flag and given.lower() in TRUTH:
        split = flag[TRUTH[given.lower()]]
    elif not (split := layout.split_named(given)) and given not in MISSING:
        raise InputError(f"{file}, line {number}: the split `{given}` is not train, val or test.")
    return Row(number, cell(columns.file), _class_name(cell(columns.label)), split)


def _class_name(cell: str) -> str | None:
    """One spelling for each class, so that `1.0` joins `1`, and a padded name the plain one."""
    name = " ".join(unicodedata.normalize("NFC", cell).replace("\0", "").split())
    if re.fullmatch(r"-?\d{1,9}\.(0+|\d+[eE]\+\d\d)", name) or (
        name.isdecimal() and not name.isascii()
    ):
        return f"{float(name):.15g}"
    return None if name in MISSING else name
