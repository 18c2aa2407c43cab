"""Draw the bundled ball on a field: `python scripts/draw_ball.py resources/pictures/ball.jpg`."""

import sys
from itertools import product

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

WIDTH, HEIGHT = 1920, 1280  # Twice the saved size, for smooth edges.
X, Y, RADIUS = 1010, 640, 370
SUN = np.array([-0.45, -0.6, 0.66])
GOLDEN = (1 + 5**0.5) / 2


def grow(image: Image.Image, top: int, bottom: int, blades: int, seed: int) -> None:
    """Add blades of grass rooted between two rows, larger toward the viewer."""
    random, draw = np.random.default_rng(seed), ImageDraw.Draw(image)
    for y in np.sort(random.uniform(top, bottom, blades)):
        x, size = random.uniform(0, WIDTH), 0.35 + y / HEIGHT
        tall, lean = size * random.uniform(20, 50), size * random.normal(0, 9)
        mown = 1 + 0.1 * np.tanh(4 * np.sin(9 * np.log(y + 0.12 * x + 300)))
        color = np.array([random.uniform(62, 92), 142, 48]) * random.uniform(0.78, 1.18) * mown
        outline = [(x - 3 * size, y), (x + lean, y - tall), (x + 3 * size, y)]
        draw.polygon(outline, tuple(color.astype(int)))


def directions(*corners: tuple[float, float, float]) -> np.ndarray:
    """Unit vectors to the corners under every change of sign and cyclic order of axes."""
    found = {
        tuple(np.roll(np.multiply(corner, signs), turn))
        for corner, signs, turn in product(corners, product((1, -1), repeat=3), range(3))
    }
    vectors = np.array(sorted(found))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def ball() -> Image.Image:
    """A lit sphere with the 12 pentagons and 20 hexagons of a truncated icosahedron."""
    y, x = np.mgrid[-1 : 1 : RADIUS * 2j, -1 : 1 : RADIUS * 2j]
    z = np.sqrt(np.maximum(1 - x * x - y * y, 0))
    normals = np.dstack([x, y, z])
    pentagons = directions((0, 1, GOLDEN)) / 1.0265  # Their planes lie a little farther out.
    hexagons = directions((1, 1, 1), (0, GOLDEN, 1 / GOLDEN))
    turn, _ = np.linalg.qr(np.random.default_rng(4).normal(size=(3, 3)))
    facing = normals @ turn @ np.vstack([pentagons, hexagons]).T
    second, first = np.moveaxis(np.sort(facing)[..., -2:], -1, 0)
    inset = first - second
    seams = 1 - 0.35 * np.exp(-((inset / 0.003) ** 2)) - 0.08 * np.exp(-inset / 0.02)
    paint = np.where(facing.argmax(-1)[..., None] < 12, (30, 40, 84), (250, 249, 244))
    light = (0.72 + 0.29 * normals @ SUN) * seams
    halfway = np.add(SUN, (0, 0, 1))
    shine = (normals @ halfway / np.linalg.norm(halfway)).clip(0) ** 36
    color = paint * light[..., None] + 40 * shine[..., None]
    color += y.clip(0)[..., None] ** 2 * (4, 14, 0)  # Light thrown back by the grass.
    return Image.fromarray(np.dstack([color.clip(0, 255), 255 * (z > 0)]).astype(np.uint8))


def scene() -> Image.Image:
    field = Image.new("RGB", (WIDTH, HEIGHT), (54, 110, 40))
    grow(field, 0, HEIGHT + 60, 110_000, seed=0)
    distance = Image.linear_gradient("L").resize(field.size).point(lambda v: 300 - 2 * v)
    field = Image.composite(field.filter(ImageFilter.GaussianBlur(6)), field, distance)
    y, x = np.mgrid[:HEIGHT, :WIDTH]
    reach = np.hypot((x - X - 130) / (1.1 * RADIUS), (y - Y - 0.88 * RADIUS) / (0.3 * RADIUS))
    light = (1.08 - 0.14 * y / HEIGHT) * (1 - 0.5 * np.exp(-(reach**4)))
    image = Image.fromarray((np.asarray(field) * light[..., None]).clip(0, 255).astype(np.uint8))
    sphere = ball()
    image.paste(sphere, (X - RADIUS, Y - RADIUS), sphere)
    return image.reduce(2)


if __name__ == "__main__":
    scene().save(sys.argv[1], quality=85, subsampling=0, optimize=True)
