import struct
import zlib

import numpy as np
import pytest
from PIL import Image, ImageCms, ImageOps

import knn_studio as ks
from knn_studio.storage import images, png
from tests.pictures import noise, photo, raw_png, save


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


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_orientation_in_thumbnail_and_vector(tmp_path, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    file = save(tmp_path / "a.png", noise(5, 7), exif=exif)
    with Image.open(file) as image:
        upright = np.asarray(ImageOps.exif_transpose(image))
    assert np.array_equal(images.read_preview(file, 99), upright)
    assert np.array_equal(ks.open_dataset(tmp_path).items.images[0], upright)


@pytest.mark.parametrize(
    ("depth", "color", "row", "key", "gray"),
    [
        (1, 0, b"\x40", b"\0\0", 255),
        (2, 0, b"\x60", b"\0\1", 170),
        (4, 0, b"\x12", b"\0\1", 34),
        (8, 0, b"\1\2", b"\0\1", 2),
        (16, 0, b"\7\1\7\2", b"\7\1", 7),
        (8, 2, b"\1\1\1\2\2\2", b"\0\1" * 3, 2),
        (16, 2, b"\7\1" * 3 + b"\7\2" * 3, b"\7\1" * 3, 7),
    ],
)
def test_a_color_key_hides_its_color_and_no_other(depth, color, row, key, gray):
    content = raw_png(2, 1, depth, color, [row], tRNS=key)
    assert images.read_preview(content, 9)[0, :, 0].tolist() == [255, gray]


@pytest.mark.parametrize("mode", ["RGBA", "LA", "P"])
def test_black_drawings_on_nothing_stay_different(tmp_path, mode):
    for seed in range(2):
        ink = (noise(8, 8, 1, seed) > 99).astype(np.uint8) * 255
        drawing = Image.fromarray(np.dstack([ink * 0] * 3 + [ink]))
        file = save(tmp_path / "a.png", drawing.convert(mode))
        assert (ks.read_image(file)[..., 0] == 255 - ink).all()


def test_premultiplied_alpha(tmp_path):
    file = save(tmp_path / "a.tif", np.array([[[64, 0, 0, 128]]], np.uint8))
    straight, premultiplied = (struct.pack("<HHIH", 338, 3, 1, kind) for kind in (2, 1))
    file.write_bytes(file.read_bytes().replace(straight, premultiplied))
    assert ks.read_image(file)[0, 0].tolist() == pytest.approx([191, 127, 127], abs=1)


@pytest.mark.parametrize(("photometric", "tones"), [(1, [0, 128]), (0, [255, 127])])
def test_16_bit_tiff(tmp_path, photometric, tones):
    file = save(tmp_path / "a.tif", np.array([[0, 32896]], np.uint16))
    black_is_zero, wanted = (struct.pack("<HHIH", 262, 3, 1, kind) for kind in (1, photometric))
    file.write_bytes(file.read_bytes().replace(black_is_zero, wanted))
    assert ks.read_image(file)[0, :, 0].tolist() == tones


@pytest.mark.parametrize(
    ("name", "mode", "value", "srgb"),
    [
        ("a.jpg", "CMYK", (0, 255, 255, 0), [255, 0, 0]),
        ("a.tif", "LAB", (128, 128, 128), [119, 119, 119]),
    ],
)
def test_other_color_spaces(tmp_path, name, mode, value, srgb):
    file = save(tmp_path / name, Image.new(mode, (8, 8), value))
    assert ks.read_image(file)[0, 0].tolist() == pytest.approx(srgb, abs=2)


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".webp", ".tif"])
def test_an_embedded_profile_is_applied(tmp_path, suffix):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    file = save(
        tmp_path / f"a{suffix}", Image.new("RGB", (8, 8), (200, 90, 40)), icc_profile=swapped
    )
    assert ks.read_image(file)[0, 0].tolist() == pytest.approx([40, 90, 200], abs=3)


@pytest.mark.parametrize("suffix", [".gif", ".tif", ".webp", ".png", ".avif", ".heic"])
def test_the_first_frame_is_read(tmp_path, suffix):
    first, second = (Image.new("RGB", (16, 16), color) for color in ("red", "blue"))
    file = save(tmp_path / f"a{suffix}", first, save_all=True, append_images=[second])
    assert ks.read_image(file.rename(tmp_path / "b.jpg"))[0, 0].tolist() == pytest.approx(
        [255, 0, 0], abs=5
    )


@pytest.mark.parametrize("pixels", [noise(7, 5), noise(1, 1), photo(200, 201), noise(9, 3, 1)])
def test_the_short_way_through_a_png_gives_the_same_pixels(tmp_path, pixels):
    content = save(tmp_path / "a.png", pixels, dpi=(72, 72)).read_bytes()
    assert np.array_equal(png.decode_plain(content), pixels)
    assert png.decode_plain(content[:-30]) is None


def test_a_png_cut_short_is_not_padded():
    with pytest.raises(images.ImageError):
        images.decode(raw_png(2, 9, 8, 0, [b"ab"] * 9)[:48])


@pytest.mark.parametrize("name", ["a.jpg", "a.png"])
def test_a_huge_photo_is_shrunk_as_it_is_read(tmp_path, monkeypatch, name):
    monkeypatch.setattr(images, "HUGE_PIXELS", 100_000)
    file = save(tmp_path / name, photo(600, 800))
    small = images.decode_for(file, 32)
    assert small.size == (200, 150)
    assert np.abs(np.asarray(small, int) - photo(150, 200)).mean() < 3


def test_200_megapixels_are_within_the_limit(tmp_path):
    content = bytearray(save(tmp_path / "a.jpg", np.full((8, 8), 128, np.uint8)).read_bytes())
    size = content.index(b"\xff\xc0") + 5
    content[size : size + 4] = struct.pack(">HH", 12_240, 16_320)
    assert (images.read_fitted(bytes(content), (32, 32, 3)) == 128).all()
