import shutil

from PIL import Image

import knn_studio as ks


def test_planted_copies_of_photos_are_found_and_nothing_else(real_data, tmp_path):
    files = sorted((real_data / "animals").glob("*/*.jpg"))[::3]
    for number, file in enumerate(files):
        shutil.copy(file, tmp_path / f"{number}_a.jpg")
        if number < 80:
            image = Image.fromarray(ks.read_image(file)).reduce(2)
            image = image.transpose(number % 8) if number % 8 < 7 else image
            image.save(tmp_path / f"{number}_b.jpg", quality=60)
    data = ks.open_dataset(tmp_path)
    groups = ks.audit(data).lists["duplicates"]
    found = {tuple(data.items.names[item] for item in g.items) for g in groups[: groups.flagged]}
    assert found == {(f"{number}_a.jpg", f"{number}_b.jpg") for number in range(80)}


def test_a_sample_of_cifar_has_a_few_copies_and_no_label_that_pixels_can_doubt(cifar):
    lists = ks.audit(cifar, sample=500).lists
    assert 1 <= lists["duplicates"].flagged <= 25
    assert lists["labels"].flagged == 0
