"""The shape that a dataset's images are brought to."""

from collections.abc import Collection

DEFAULT_SIDE = 32
# Images that all have one size keep it, if no side is longer than this.
SMALL_SIDE = 64
MAX_SIDE = 256


def working_shape(natives: Collection[tuple[int, ...]], size: int | None) -> tuple[int, ...]:
    """The (h, w, c) for images whose own shapes are `natives`."""
    channels = max((native[2] for native in natives), default=3)
    sizes = {native[:2] for native in natives}
    if size is None and len(sizes) == 1 and max(only := sizes.pop()) <= SMALL_SIDE:
        return (*only, channels)
    return size or DEFAULT_SIDE, size or DEFAULT_SIDE, channels
