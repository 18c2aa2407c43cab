import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import correlate2d

from knn_studio.model import filters
from knn_studio.model.errors import InputError
from tests.pictures import noise

PLANE = noise(11, 14, 1).astype(float)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(1, 3), st.integers(0, 3))
def test_convolution_matches_scipy(height, width, stride, padding):
    kernel = noise(height, width, 1).astype(int) - 128
    expected = correlate2d(np.pad(PLANE, padding), kernel, "valid")[::stride, ::stride]
    assert (filters.Convolution(str(kernel), stride, padding).apply(PLANE) == expected).all()


@given(st.sampled_from(["max", "average", "min"]), st.integers(1, 4), st.integers(1, 4))
def test_pooling_matches_plain_loops(kind, size, stride):
    reduce = {"max": np.max, "average": np.mean, "min": np.min}[kind]
    expected = [
        [
            reduce(PLANE[top : top + size, left : left + size])
            for left in range(0, 15 - size, stride)
        ]
        for top in range(0, 12 - size, stride)
    ]
    assert filters.Pooling(kind, size, stride).apply(PLANE) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("text", ["1/2 -1\n0 2\n", "[[0.5, −1], [0, 2]]", "[.5 -1; 0 2]"])
def test_kernels_as_people_type_them(text):
    assert filters.parse_kernel(text).tolist() == [[0.5, -1], [0, 2]]


@pytest.mark.parametrize("text", ["", "1 2\n3", "1/0", "nan", "1e99", "x", "1 " * 8])
def test_bad_kernels_are_refused(text):
    with pytest.raises(InputError):
        filters.parse_kernel(text)
