import numpy as np
import pytest

from knn_studio.model.audit.labels import cutoff, rank_labels
from knn_studio.model.audit.signatures import aligned, compare, is_mirrored, signatures, unoriented
from tests.pictures import noise, photo


def poses(image):
    return [np.rot90(each, turns) for each in (image, image[:, ::-1]) for turns in range(4)]


def test_comparing_equals_trying_every_pose_of_the_pixels():
    images = np.array([noise(20, 20, seed=seed) for seed in range(12)])
    signed = signatures(images)
    distances, found = compare(signed, np.zeros(12, int), np.arange(12))
    for image, distance, mirrored in zip(images, distances, is_mirrored(found), strict=True):
        tried = np.linalg.norm(signatures(np.array(poses(image))) - signed[0], axis=1)
        assert distance == pytest.approx(tried.min(), abs=2e-3)
        assert mirrored == (tried.argmin() >= 4)


def test_unoriented_vectors_ignore_the_pose():
    vectors = unoriented(signatures(np.array([*poses(noise(9, 9)), noise(9, 9, seed=1)])))
    gaps = np.linalg.norm(vectors - vectors[0], axis=1)
    assert gaps[:8].max() < 1e-4 < 0.1 < gaps[8]


def test_aligning_explains_a_recrop_but_not_another_picture():
    whole = photo(66, 66)
    signed = np.vstack([signatures(i[None]) for i in (whole, whole[3:, :62], photo(66, 66, 1))])
    pairs = np.array([0, 0]), np.array([1, 2])
    recrop, other = aligned(signed, *pairs) / np.linalg.norm(signed[1:] - signed[0], axis=1)
    assert recrop < 0.6 and other > 0.8


def test_label_scores_equal_a_plain_count():
    random = np.random.default_rng(0)
    labels, neighbors = random.integers(0, 4, 200), random.integers(-1, 200, (200, 20))
    neighbors[:, ::3] = -1
    ranked = rank_labels(np.arange(200), neighbors, labels)
    assert len(ranked) == 200
    for finding in ranked:
        item = finding.items[0]
        voters = labels[neighbors[item][neighbors[item] >= 0]]
        votes = np.bincount(voters, 1 / (2 + np.arange(len(voters))), 4)
        votes /= votes.sum()
        rival = np.delete(votes, labels[item]).max()
        assert finding.score == pytest.approx(rival - votes[labels[item]], abs=1e-5)
        assert votes[finding.suggested] == pytest.approx(rival)


def contradicted(sure, unsure):
    """Scores where one in `sure` leads over 0.6 is against its label, and one in `unsure` below."""
    leads = np.linspace(1, 0, 1000)
    return np.where(np.arange(1, 1001) % np.where(leads > 0.6, sure, unsure), -leads, leads)


def test_the_cutoff_stops_where_votes_become_unreliable():
    assert 0.5 < cutoff(contradicted(25, 4)) < 0.6


def test_rare_contradictions_count_only_if_the_votes_are_good():
    assert cutoff(contradicted(200, 4)) > 1 > cutoff(contradicted(200, 30))
