import pytest

import knn_studio as ks


@pytest.mark.parametrize(
    ("name", "metric", "counts"),
    [
        ("cifar", "l2", [3539, 3561, 3556, 3467]),
        ("cifar", "l1", [3859, 3922, 3921, 3891]),
        ("cifar", "cosine", [3672, 3774, 3797, 3723]),
        ("fashion", "l2", [8497, 8556, 8567, 8523]),
    ],
)
def test_known_counts(request, name, metric, counts):
    curve = ks.evaluate(request.getfixturevalue(name), 10, metric=metric).curve
    assert curve[[0, 2, 4, 9]] * 10_000 == pytest.approx(
        counts, abs=2.1 if metric == "cosine" else 0.1
    )
