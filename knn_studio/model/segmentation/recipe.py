"""The settings of one k-means run."""

from dataclasses import dataclass
from typing import Literal, get_args

from knn_studio.model.errors import InputError, whole_number

MAX_K = 64
Space = Literal["rgb", "lab"]


@dataclass(frozen=True)
class Recipe:
    """The same recipe on the same picture gives the same clusters.

    `position`, from 0 to 1, is the weight on where a pixel lies. `starts` are (row, column) pixels
    whose values are the first starting centers of a single run. Those beyond k, transparent or
    equal to an earlier one are passed over, and k-means++ supplies the rest.
    """

    k: int
    seed: int = 0
    space: Space = "rgb"
    position: float = 0.0
    starts: tuple[tuple[int, int], ...] = ()

    def __post_init__(self) -> None:
        whole_number("k", self.k, 1, MAX_K)
        whole_number("The seed", self.seed, 0)
        if self.space not in get_args(Space):
            raise InputError(f"The color space must be rgb or lab, not {self.space!r}.")
        if not 0 <= self.position <= 1:
            raise InputError(f"The weight on position must be from 0 to 1, not {self.position}.")

    @property
    def dims(self) -> int:
        """The values in a point: three of color and, with position, its row and column."""
        return 5 if self.position else 3
