import subprocess
import sys
from dataclasses import replace
from html.parser import HTMLParser
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import knn_studio as ks
from knn_studio.model.steps import finish
from knn_studio.storage.dataset import Dataset, Numbered, Split
from knn_studio.workflows import report
from knn_studio.workflows.audit import audit, survey
from knn_studio.workflows.query import Space
from tests.pictures import noise, photo, save


def picture(seed, side=16):
    return np.array(Image.fromarray(noise(8, 8, seed=seed)).resize((side, side)))


def pictures(count):
    return [picture(seed) for seed in range(count)]


def grainy(image, seed=0, amount=3):
    grain = np.random.default_rng(seed).integers(-amount, amount + 1, image.shape)
    return np.clip(image + grain, 0, 255).astype(np.uint8)


def dataset(images, labels=None, train=None):
    count = len(images)
    train = count if train is None else train
    labels = np.zeros(count, int) if labels is None else np.array(labels)
    items = Split(np.array(images), labels, Numbered(train, range(count)))
    return Dataset(Path("made"), ["a", "b", "c"], items, train)


def edited(data, exclude=(), relabel=None):
    labels, excluded = data.items.labels.copy(), np.zeros(len(data.items), bool)
    excluded[list(exclude)] = True
    labels[excluded] = -1
    for item, label in (relabel or {}).items():
        labels[item] = label
    return replace(data, items=replace(data.items, labels=labels), excluded=excluded)


def flagged(found, kind):
    return found.lists[kind][: found.lists[kind].flagged]


def groups(found):
    return {group.items: group.reason for group in flagged(found, "duplicates")}


def tinted(count=120):
    """Three classes that differ in their main color."""
    labels = np.arange(count) % 3
    tints = np.eye(3, dtype=np.uint8) * 150
    return [picture(seed) // 3 + tints[label] for seed, label in enumerate(labels)], labels


def test_copies_are_grouped_and_named():
    images = pictures(40)
    images += [images[0], grainy(images[1]), images[2][:, ::-1], np.rot90(images[3])]
    images += [images[4] // 2 + 20, images[5][::-1], np.rot90(images[5], 2)]
    found = audit(dataset(images, [0] * 41 + [1, -1, 0, 0, 0, 0]))
    assert {tuple(sorted(items)): why for items, why in groups(found).items()} == {
        (0, 40): "exact copies",
        (1, 41): "near copies",
        (2, 42): "mirrored",
        (3, 43): "turned",
        (4, 44): "near copies",
        (5, 45, 46): "mirrored and turned",
    }
    assert found.lists["duplicates"][0].items == (0, 40)
    assert [group.items for group in flagged(found, "duplicates") if group.conflict] == [(1, 41)]
    assert len(found.lists["duplicates"]) > 6


def test_equal_pixels_in_unequal_files_are_not_exact_and_the_larger_file_leads(tmp_path):
    for name in ("a.png", "b.bmp"):
        save(tmp_path / name, picture(0, 64))
    save(tmp_path / "c.png", picture(1, 64))
    assert groups(audit(ks.open_dataset(tmp_path))) == {(1, 0): "near copies"}


def test_a_slow_fade_does_not_chain_into_one_group():
    stops = np.array(pictures(6), float)
    frames = [
        (a + (b - a) * step / 30).astype(np.uint8) for a, b in pairwise(stops) for step in range(30)
    ]
    found = groups(audit(dataset(frames)))
    assert len(found) >= 5
    assert max(max(items) - min(items) for items in found) < 30


@pytest.mark.parametrize("amount", [0, 3])
def test_a_thousand_copies_are_one_group_and_do_not_hide_a_leak(amount):
    images = pictures(30)
    copies = [grainy(images[7], seed, amount) for seed in range(1000)]
    images[7] = grainy(images[7], 1000, 7)
    found = audit(dataset(images + copies, train=30))
    assert [sorted(items) for items in groups(found)] == [[7, *range(30, 1030)]]
    assert sorted(leak.items for leak in flagged(found, "leaks")) == [
        (item, 7) for item in range(30, 1030)
    ]


def test_blanks_are_only_blanks():
    gray = np.full((16, 16, 3), (90, 120, 200), np.uint8)
    found = audit(dataset([*pictures(20), gray, gray, grainy(gray, amount=1), gray], train=22))
    assert [each.items for each in flagged(found, "blanks")] == [(20,), (21,), (23,), (22,)]
    for kind in ("duplicates", "leaks", "labels", "outliers"):
        assert all(max(each.items) < 20 for each in found.lists[kind])


def test_leaks_follow_exclusions():
    images = pictures(30)
    data = dataset([*images, images[3], grainy(images[3]), images[3], picture(99)], train=32)
    surveyed = audit(data).survey
    for gone, twins in (([], [3]), ([3], [30]), ([3, 30], [31]), ([3, 30, 31], []), ([32], [])):
        leaks = flagged(surveyed.findings(edited(data, gone)), "leaks")
        assert [leak.items for leak in leaks] == [(32, twin) for twin in twins]
        assert [leak.reason == "exact copies" for leak in leaks] == [twin < 31 for twin in twins]


def test_excluded_images_appear_nowhere():
    images, _ = tinted()
    data = dataset(images + images[:30], np.random.default_rng(0).integers(0, 3, 150), 100)
    gone = set(range(0, 150, 4))
    for ranked in audit(data).survey.findings(edited(data, gone)).lists.values():
        assert len(ranked)
        assert not gone & {item for finding in ranked for item in finding.items}
        assert [each.score for each in ranked] == sorted(ranked.scores, reverse=True)


def test_wrong_labels_are_flagged_until_they_are_fixed():
    data = dataset(*tinted())
    found = audit(edited(data, relabel={0: 1, 4: 2}))
    suspects = flagged(found, "labels")
    assert {each.items[0]: each.suggested for each in suspects} == {0: 0, 4: 1}
    assert all(data.items.labels[list(s.items[1:])].tolist() == [s.suggested] * 6 for s in suspects)
    assert not flagged(found.survey.findings(data), "labels")


def test_votes_that_know_nothing_flag_no_label():
    found = audit(dataset(pictures(300), np.arange(300) % 2))
    assert (found.lists["labels"].flagged, len(found.lists["labels"]) > 100) == (0, True)


def test_a_small_class_is_not_outvoted():
    images, labels = tinted()
    kept = [item for item in range(120) if labels[item] or item < 9]
    found = audit(dataset([images[item] for item in kept], labels[kept]))
    assert all(each.score < 0 for each in found.lists["labels"])


def test_an_odd_image_is_an_outlier():
    images, labels = tinted()
    found = audit(dataset([*images, noise(16, 16)], [*labels, 0]))
    assert [(each.items[0], len(each.items)) for each in flagged(found, "outliers")] == [(120, 7)]


@pytest.mark.parametrize("weighting", ["equal", "distance"])
def test_accuracy_with_and_without_leaks(weighting):
    images, labels = pictures(90), np.random.default_rng(0).integers(0, 3, 90)
    data = edited(dataset(images + images[:10], [*labels, *labels[:10]], 60), exclude=[20, 70])
    found = audit(data)
    assert found.lists["leaks"].flagged == 10
    clean = edited(data, exclude=[20, 70, *range(90, 100)])
    expected = tuple(ks.evaluate(each, 3, votes=weighting).accuracy for each in (data, clean))
    assert finish(found.accuracy_without(10, 3, weighting)) == expected
    assert finish(audit(dataset(images)).accuracy_without(0, 3, weighting)) is None


def test_a_sample_is_checked_against_everything():
    images = pictures(60)
    data = dataset(images + [grainy(image) for image in images], train=60)
    found = audit(data, sample=30)
    chosen = np.flatnonzero(found.survey.chosen)
    assert (found.checked, found.total) == (30, 120)
    assert "sample of 30 of 120" in found.summary
    assert set(groups(found)) == {(item % 60, item % 60 + 60) for item in chosen}
    assert {leak.items[0] for leak in flagged(found, "leaks")} == set(chosen[chosen >= 60])
    assert found.outlook("leaks").endswith("to 60 in the whole dataset.")
    with pytest.raises(ks.InputError, match="at least 1"):
        audit(data, sample=0)


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("shape", [(1, 1, 3), (6, 5, 1), (5, 40, 3)])
@pytest.mark.parametrize("features", ["pixels", "histogram"])
def test_tiny_datasets(count, shape, features, tmp_path):
    data = dataset([noise(*shape, seed=seed).reshape(shape) for seed in range(count)], train=1)
    found = audit(data, features)
    report.write_report(tmp_path / "a.html", data, found, dict.fromkeys(found.lists, 5))
    assert not flagged(found, "duplicates")
    assert not any(found.survey.findings(edited(data, range(count))).lists.values())


def test_a_survey_reports_progress_and_refuses_another_dataset():
    seen = []
    found = finish(survey(Space(ks.embed(dataset(pictures(9)), "pixels"), "l1")), seen.append)
    assert len({step.task for step in seen}) > 2
    with pytest.raises(ks.InputError, match="another dataset"):
        found.findings(dataset(pictures(8)))


def test_the_report_is_inert_and_says_what_it_cut(tmp_path, monkeypatch):
    class Tags(HTMLParser):
        def handle_starttag(self, tag, attributes):
            tags.append((tag, dict(attributes)))

    hostile, tags, images = '"><script>$x\udcff', [], pictures(5)
    data = dataset(images * 2 + images[:1] * 10)
    items = replace(data.items, names=[hostile] * 20)
    data = replace(data, path=Path(hostile), classes=[hostile], items=items)
    monkeypatch.setattr(report, "MOST_FINDINGS", 3)
    report.write_report(tmp_path / "a.html", data, audit(data))
    Tags().feed(page := (tmp_path / "a.html").read_text("utf-8"))
    assert "script" not in dict(tags)
    sources = [attributes["src"] for _, attributes in tags if "src" in attributes]
    assert [source[:11] for source in sources] == ["data:image/"] * (8 + 2 + 2)
    assert "The first 3 of 5 are shown" in page and "8 of 12 shown" in page


def test_importing_loads_no_heavy_library():
    code = "import sys, knn_studio.cli.audit; sys.exit(bool({'numba', 'scipy'} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_the_copy_with_most_pixels_leads_whatever_its_file_weighs(tmp_path):
    for seed in range(12):
        save(tmp_path / f"{seed}.jpg", photo(90, 120, seed))
    with Image.open(tmp_path / "0.jpg") as image:
        image.resize((1200, 900)).save(tmp_path / "large.jpg", quality=30)
        image.resize((400, 300)).save(tmp_path / "heavy.bmp")
    data = ks.open_dataset(tmp_path)
    group = ks.audit(data).lists["duplicates"][0].items
    assert (len(group), data.items.names[group[0]]) == (3, "large.jpg")
