"""Opening folders of images, beside a plain Pillow loop.

python -m benchmarks.opening FOLDER...   times the given folders
python -m benchmarks.opening --photos 48 FOLDER   first enlarges its images to 12 megapixels
"""

import argparse
import os
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

import numpy as np
from PIL import Image

import knn_studio as ks
from benchmarks.timing import best_of, print_table
from knn_studio.storage.cache import clear_cache
from knn_studio.storage.pixel_cache import SETTLING_NS


def image_files(folder: Path) -> list[Path]:
    return sorted(file for file in folder.rglob("*") if file.suffix in (".png", ".jpg"))


def plain_loop(files: list[Path]) -> np.ndarray:
    return np.array([np.asarray(Image.open(f).convert("RGB").resize((32, 32))) for f in files])


def enlarged(folder: Path, count: int, target: Path) -> Path:
    """JPEGs of 4000x3000, with the grain that makes a camera's files large."""
    target.mkdir()
    grain = np.random.default_rng(0).integers(-6, 7, (3000, 4000, 1), dtype=np.int16)
    for number, file in enumerate(islice(cycle(image_files(folder)), count)):
        pixels = np.asarray(Image.open(file).convert("RGB").resize((4000, 3000))) + grain
        photo = Image.fromarray(pixels.clip(0, 255).astype(np.uint8))
        photo.save(target / f"{number}.jpg", quality=90)
    time.sleep(SETTLING_NS / 1e9)
    return target


def measure(folder: Path, repeats: int) -> list[str]:
    def first_time() -> object:
        clear_cache()
        return ks.open_dataset(folder)

    files = image_files(folder)
    megabytes = sum(file.stat().st_size for file in files) / 1e6
    plain, _ = best_of(repeats, lambda: plain_loop(files))
    first, _ = best_of(repeats, first_time)
    again, _ = best_of(repeats, lambda: ks.open_dataset(folder))
    ours = [f"{seconds:.3g} s ({plain / seconds:,.1f}x)" for seconds in (first, again)]
    return [folder.name, f"{len(files):,}", f"{megabytes:,.0f}", f"{plain:.3g} s", *ours]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--photos", type=int)
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["KNN_STUDIO_CACHE"] = scratch
        folders = options.folders
        if options.photos:
            folders = [enlarged(folders[0], options.photos, Path(scratch, "12-megapixel JPEGs"))]
        rows = [measure(folder, options.repeats) for folder in folders]
    print_table(["Folder", "Files", "MB", "Pillow loop", "First opening", "Reopening"], rows)


if __name__ == "__main__":
    main()
