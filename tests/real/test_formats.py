import shutil

import numpy as np
import pytest
from PIL import Image

import knn_studio as ks

# Mean colors of the four quarters, row by row, as ImageMagick 6.9 converts the files to sRGB.
QUARTERS = {
    "avif/kimono.rotate90.avif": "bdc3ab bfc7ae a5a1a4 998c88",
    "heic/arrow.heic": "9f9a97 a7a19c a19c9b a7a1a0",
    "icc-wide-gamut/R2020-sRGB-color-bars.jpg": "b48bec 9fe684 48176e 3d6a11",
    "icc-wide-gamut/P3-sRGB-blue.png": "0000fe 0000fe 0000fe 0707fe",
    "icc-wide-gamut/rocket.jpg": "173355 0e2541 485365 373d4a",
    "jpeg-cmyk/pil_sample_cmyk.jpg": "380709 240607 110505 0c0505",
    "orientation/Landscape_6.jpg": "8aa8cb 5d6c7e 515f67 525c68",
    "tiff-16bit/tiff_16bit_RGB.tiff": "100d0b 331c13 201610 433428",
    "transparency/transparent.gif": "b5a6d1 bcc7ad eddfda eedfd9",
    "webp/hopper_orientation_6.webp": "5e4950 6c759b 523936 4c4a5d",
}


def quarters(pixels):
    return np.asarray(Image.fromarray(pixels).resize((2, 2), Image.Resampling.BOX)).ravel()


@pytest.mark.parametrize("name", QUARTERS)
def test_colors_and_orientation_agree_with_another_decoder(real_data, name):
    found = quarters(ks.read_image(real_data / "formats" / name))
    assert found.tolist() == pytest.approx(list(bytes.fromhex(QUARTERS[name])), abs=3)


def test_lab_gives_the_colors_of_its_rgb_twin(real_data):
    folder = real_data / "formats/tiff-other"
    lab, rgb = (ks.read_image(folder / name) for name in ("hopper.Lab.tif", "hopper.tif"))
    assert quarters(lab).tolist() == pytest.approx(quarters(rgb).tolist(), abs=2)


def test_every_valid_file_opens_and_a_copy_is_at_distance_0(real_data, tmp_path):
    data = ks.open_dataset(real_data / "formats")
    assert len(data.items) > 200
    assert all(file.path.startswith("awkward/") and file.reason for file in data.skipped)
    for file, vector in zip(data.files, data.items.vectors, strict=True):
        assert (data.vector(shutil.copyfile(file, tmp_path / "copy")) == vector).all()


def test_interlacing_changes_nothing(real_data):
    files = list((real_data / "formats/pngsuite").glob("basi*.png"))
    assert files
    for file in files:
        plain = file.with_name(file.name.replace("basi", "basn"))
        assert np.array_equal(ks.read_image(file), ks.read_image(plain))


def test_cifar_is_the_same_in_every_form(real_data, cifar):
    pickled = ks.open_dataset(real_data / "cifar-10-batches-py")
    assert np.array_equal(pickled.items.vectors, cifar.items.vectors)
    assert np.array_equal(pickled.items.labels, cifar.items.labels)
    assert (pickled.classes, len(pickled.train)) == (cifar.classes, 50_000)
    files = ks.open_dataset(real_data / "cifar-10-png/test")
    order = [int(file.stem) for file in files.files]
    assert np.array_equal(files.items.vectors, cifar.test.vectors[order])
    assert np.array_equal(files.items.labels, cifar.test.labels[order])
