"""What the user chooses about a network and its training."""

from dataclasses import dataclass

from knn_studio.model.errors import whole_number

MAX_BLOCKS, MAX_WIDTH = 6, 512
MAX_DENSE_LAYERS, MAX_UNITS = 4, 2048
MAX_EPOCHS = 1000


@dataclass(frozen=True)
class Recipe:
    """The filters in each block of convolution and pooling, and the units in each hidden layer."""

    widths: tuple[int, ...] = (32, 64, 128)
    dense: tuple[int, ...] = (128,)
    epochs: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        whole_number("The number of blocks", len(self.widths), 1, MAX_BLOCKS)
        whole_number("The number of hidden dense layers", len(self.dense), 0, MAX_DENSE_LAYERS)
        plain = {
            "widths": tuple(whole_number("A block's width", n, 1, MAX_WIDTH) for n in self.widths),
            "dense": tuple(whole_number("A dense width", n, 1, MAX_UNITS) for n in self.dense),
            "seed": whole_number("The seed", self.seed, 0, 2**63 - 1),
        }
        if self.epochs is not None:
            plain["epochs"] = whole_number("The number of epochs", self.epochs, 1, MAX_EPOCHS)
        for name, value in plain.items():
            object.__setattr__(self, name, value)

    def epochs_for(self, count: int) -> int:
        """The epochs for `count` labeled images: as chosen, or else more for fewer images."""
        return self.epochs or min(max(round(700 / max(count, 1) ** 0.5), 2), 60)


def most_blocks(shape: tuple[int, ...]) -> int:
    """How many blocks (h, w, c) images allow, since each block halves them."""
    return min(min(shape[:2]).bit_length() - 1, MAX_BLOCKS)
