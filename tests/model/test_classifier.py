import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn import metrics
from sklearn.datasets import load_digits, make_classification
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import knn_studio as ks
from knn_studio.model.scores import Confusion, interval

X, Y = make_classification(300, random_state=0, n_informative=6, n_classes=3)


@pytest.mark.parametrize(("votes", "weights"), [("equal", "uniform"), ("distance", "distance")])
def test_shares_match_scikit_learn(votes, weights):
    ours = ks.KNNClassifier(7, votes=votes).fit(X[:200], Y[:200])
    theirs = KNeighborsClassifier(7, weights=weights).fit(X[:200], Y[:200])
    assert ours.predict_proba(X[200:]) == pytest.approx(theirs.predict_proba(X[200:]))


def test_it_works_in_scikit_learns_tools():
    digits, labels = load_digits(return_X_y=True)
    images = digits.astype(np.uint8).reshape(-1, 8, 8, 1)
    assert cross_val_score(ks.KNNClassifier(3), images, labels.astype(str), cv=3).mean() > 0.95
    assert GridSearchCV(ks.KNNClassifier(), {"k": [3, 400]}, cv=2).fit(
        digits, labels
    ).best_params_ == {"k": 3}


def test_unlabeled_rows_never_vote_but_signs_are_classes():
    rows = [[0], [1], [5], [9]]
    partly = ks.KNNClassifier(1).fit(rows, [-1, -1, 3, 4])
    assert (partly.predict([[0]]), partly.score(rows, [-1, 4, 3, 4])) == (3, pytest.approx(2 / 3))
    assert ks.KNNClassifier(1).fit(rows, [-1, -1, 1, 1]).predict([[0]]) == -1


@pytest.mark.parametrize(("k", "labels"), [(0, [0, 1]), (3, [0, 1]), (1, [0]), (1, [-1, -1])])
def test_bad_input_is_refused(k, labels):
    with pytest.raises(ks.InputError):
        ks.KNNClassifier(k).fit([[0], [1]], labels).predict([[0]])


def test_scores_match_their_references():
    guesses = np.random.default_rng(0).integers(0, 3, len(Y))
    scores = Confusion.of(Y, guesses, 4)
    assert scores.precision[:3] == pytest.approx(metrics.precision_score(Y, guesses, average=None))
    assert scores.balanced_accuracy == pytest.approx(metrics.balanced_accuracy_score(Y, guesses))
    assert np.isnan(scores.recall[3])
    wilson = binomtest(9, 10).proportion_ci(method="wilson")
    assert interval(np.array(9), 10) == pytest.approx((wilson.low, wilson.high))
