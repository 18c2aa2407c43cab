import struct
import zlib

import numpy as np
import pytest
from PIL import Image

import knn_studio as ks
from tests.pictures import noise, photo, save


@pytest.mark.parametrize("suffix", [".jpg", ".webp", ".png", ".tif", ".avif", ".heic"])
def test_a_turned_photo_is_read_upright(tmp_path, suffix):
    upright, exif = photo(64, 96), Image.Exif()
    exif[0x0112] = 6
    file = save(tmp_path / f"a{suffix}", np.rot90(upright), exif=exif.tobytes())
    assert np.abs(ks.read_image(file).astype(int) - upright).mean() < 5


def test_16_bits_are_scaled(tmp_path):
    file = save(tmp_path / "a.png", np.array([[0, 32896, 65535]], np.uint16))
    assert ks.read_image(file)[0].tolist() == [[0] * 3, [128] * 3, [255] * 3]


def test_transparency_is_laid_over_white(tmp_path):
    file = save(tmp_path / "a.png", np.array([[[0, 0, 0, 0], [0, 0, 0, 128]]], np.uint8))
    assert ks.read_image(file)[0].tolist() == [[255] * 3, [127] * 3]


@pytest.mark.parametrize("mode", ["RGBA", "P"])
def test_the_mode_does_not_change_a_picture(tmp_path, mode):
    image = Image.fromarray(noise(9, 9)).quantize(16)
    assert (
        ks.read_image(save(tmp_path / "a.png", image.convert(mode))) == image.convert("RGB")
    ).all()


def test_an_image_over_the_limit_is_refused_by_its_header(tmp_path):
    content = bytearray(save(tmp_path / "a.png", noise(2, 2)).read_bytes())
    content[16:24] = struct.pack(">II", 20_000, 20_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (tmp_path / "a.png").write_bytes(content)
    with pytest.raises(ks.InputError, match="300 megapixels"):
        ks.read_image(tmp_path / "a.png")


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(ks.InputError, match=r"gone\.png"):
        ks.read_image(tmp_path / "gone.png")
