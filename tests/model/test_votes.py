from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import knn_studio as ks
from knn_studio.model.votes import running_winners

CAT, DOG, PANDA = range(3)
neighbors = st.lists(st.tuples(st.integers(0, 3), st.sampled_from([0, 1, 2, 4])), min_size=1)


def test_three_dogs_beat_a_cat_and_a_panda():
    vote = ks.tally([DOG, DOG, DOG, CAT, PANDA], [1, 2, 3, 4, 5])
    assert (vote.labels, vote.counts, vote.tied) == ((DOG, CAT, PANDA), (3, 1, 1), False)


def test_a_tie_goes_to_the_nearest_member():
    vote = ks.tally([PANDA, CAT, CAT, PANDA], [1, 2, 3, 4])
    assert (vote.winner, vote.tied) == (PANDA, True)


def test_exact_matches_vote_alone_when_weighted():
    vote = ks.tally([CAT, DOG, DOG], [0, 1e-9, 1e-9], "distance")
    assert (vote.labels, vote.shares) == ((CAT, DOG), (1, 0))


def test_unlabeled_neighbors_do_not_vote():
    assert ks.tally([-1, -1, DOG], [0, 1, 2], "distance").shares == (1,)
    assert ks.tally([-1], [0]).winner == -1


@given(neighbors, st.sampled_from(["equal", "distance"]))
def test_the_winner_is_that_of_a_plain_count(pairs, weighting):
    pairs.sort(key=lambda pair: pair[1])
    scores = Counter()
    for label, far in pairs:
        scores[label] += 1 if weighting == "equal" else far == 0 if pairs[0][1] == 0 else 1 / far
    assert ks.tally(*np.array(pairs).T, weighting).winner == max(scores, key=scores.get)


@pytest.mark.parametrize(
    "arguments", [([0], [1, 2]), ([0, 1], [2, 1]), ([0], [np.nan]), ([0], [1], "loud")]
)
def test_bad_input_is_refused(arguments):
    with pytest.raises(ks.InputError):
        ks.tally(*arguments)


@given(st.integers(0, 999), st.sampled_from(["equal", "distance"]))
def test_running_winners_match_a_tally_at_every_k(seed, weighting):
    random = np.random.default_rng(seed)
    labels, distances = (
        random.integers(0, 4, (4, 9)),
        np.sort(random.choice([0, 1, 2, 3, 4], (4, 9))),
    )
    winners, shares = running_winners(labels, distances, weighting)
    for (row, rank), winner in np.ndenumerate(winners):
        vote = ks.tally(labels[row, : rank + 1], distances[row, : rank + 1], weighting)
        assert (winner, shares[row, rank]) == (vote.winner, pytest.approx(vote.shares[0]))
