from unittest import mock

import numpy as np
import pytest

import knn_studio as ks
from knn_studio.model.metrics import METRICS
from knn_studio.model.steps import finish
from knn_studio.storage.decisions import Decision, decided
from knn_studio.workflows.evaluate import run_trials
from knn_studio.workflows.features.pixels import PIXELS
from knn_studio.workflows.query import Space
from tests.pictures import noise, save, save_idx


def flat(root, tones):
    for name, tone in tones.items():
        save(root / f"{name}.png", noise(4, 4) * 0 + tone)
    return ks.open_dataset(root)


def test_leave_one_out_matches_a_plain_loop(tmp_path):
    images, labels = noise(90, 2, 2) // 64, np.arange(90) % 3
    save_idx(tmp_path / "train-images-idx3-ubyte", images)
    save_idx(tmp_path / "train-labels-idx1-ubyte", labels)
    vectors, correct = images.reshape(90, -1).astype(int), np.zeros(89)
    for row, vector in enumerate(vectors):
        far = np.abs(vectors - vector).sum(axis=1)
        order = [other for other in np.argsort(far, kind="stable") if other != row]
        correct += [
            ks.tally(labels[order[:k]], far[order[:k]]).winner == labels[row] for k in range(1, 90)
        ]
    result = ks.evaluate(ks.open_dataset(tmp_path), metric="l1")
    assert result.curve == pytest.approx(correct / 90)
    assert (result.k, result.confusion.correct) == (correct.argmax() + 1, correct.max())


def test_an_image_is_left_out_even_among_exact_duplicates(tmp_path):
    result = ks.evaluate(flat(tmp_path, {"a/1": 9, "b/1": 9}), k=1)
    assert result.confusion.counts.tolist() == [[0, 1], [1, 0]]
    assert "One training image" in result.notes[0]


def test_the_test_images_have_no_say_in_k(tmp_path):
    train = {"train/a/1": 0, "train/a/2": 2, "train/a/3": 4, "train/b/1": 100, "train/b/2": 102}
    result = ks.evaluate(flat(tmp_path, train | {"test/a/1": 101}))
    assert (result.k, result.trial, result.accuracy, result.curve[4]) == (1, "test", 0, 1)


def test_a_test_class_that_training_lacks_counts_as_wrong(tmp_path):
    result = ks.evaluate(
        flat(tmp_path, {"train/a/1": 0, "test/a/1": 1, "test/b/1": 9, "test/x": 9}), 1
    )
    assert (result.confusion.correct, result.confusion.total, result.baseline) == (1, 2, 0.5)
    assert len(result.notes) == 4


def test_an_unlabeled_test_folder_leaves_leave_one_out(tmp_path):
    result = ks.evaluate(flat(tmp_path, {"train/a/1": 0, "train/a/2": 1, "test/x": 9}))
    assert (result.trial, result.accuracy) == ("train", 1)


@pytest.mark.parametrize(
    ("tones", "k", "words"),
    [
        ({"1": 0, "2": 1}, 1, "needs labeled"),
        ({"a/1": 0}, None, "two"),
        ({"a/1": 0, "b/1": 1}, 2, "k is 2"),
    ],
)
def test_what_cannot_be_evaluated_says_why(tmp_path, tones, k, words):
    with pytest.raises(ks.InputError, match=words):
        ks.evaluate(flat(tmp_path, tones), k)


@pytest.mark.parametrize("metric", METRICS)
def test_following_edits_equals_starting_over_and_searches_less(tmp_path, metric):
    random = np.random.default_rng(0)
    images = random.integers(0, 4, (500, 2, 3), np.uint8)  # With many ties and copies.
    labels = random.integers(-1, 3, 500)
    splits = {"x_train": images[:400], "x_test": images[400:]}
    np.savez(tmp_path / "data.npz", y_train=labels[:400], y_test=labels[400:], **splits)
    original, decisions, earlier = ks.open_dataset(tmp_path / "data.npz"), {}, None
    for turn in range(25):
        for item in random.integers(500, size=turn % 4).tolist():
            decisions[item] = Decision(f"{random.integers(5)}", random.random() < 0.3)
        if turn % 5 == 4:
            decisions.pop(next(iter(decisions)))
        space = Space(PIXELS.of(decided(original, decisions)), metric)
        expected = finish(run_trials(space, 9))
        with mock.patch.object(space.index, "search", wraps=space.index.search) as search:
            found = finish(run_trials(space, 9, earlier=earlier))
        assert not earlier or sum(len(call.args[0]) for call in search.call_args_list) < 120
        for trial, predictions in expected.items():
            np.testing.assert_equal(vars(found[trial]), vars(predictions))
        earlier = found
