"""Rerun the benchmarks, and print the tables of `docs/performance.md`.

    python -m benchmarks DATA_DIR [SECTION...]

That page says what DATA_DIR holds, and which peers to install.
"""

import subprocess
import sys
from pathlib import Path

CIFAR = "@cifar-10-batches-bin"
# Each command is a module of this package and its arguments. `@` stands for DATA_DIR.
SECTIONS = {
    "window": ["window @"],
    "search": [f"search {CIFAR} @fashion-mnist"],
    "evaluate": [f"evaluate {CIFAR}"],
    "opening": ["opening @cifar-10-png --repeats 2", "opening --photos 32 @photos --repeats 2"],
    "segment": [
        "segment speed @photos/bsds-16004.jpg --megapixels 0.001 0.1 1",
        "segment speed @photos/bsds-16004.jpg --megapixels 12 24 --peers Faiss",
        "segment speed @photos/bsds-16004.jpg --megapixels 12 -k 2",
        "segment quality @photos -k 3 8",
        "segment memory @photos/bsds-16004.jpg",
    ],
    "features": [
        f"features accuracy {CIFAR} histogram hog resnet18",
        "features accuracy @animals histogram hog resnet18 dinov2",
        "features rounding @animals resnet18 dinov2",
        f"features hog {CIFAR}",
        "features networks @animals",
        f"features search {CIFAR} resnet18",
    ],
    "cnn": [f"cnn {CIFAR} --epochs 2 3 --peer-epochs 2 3"],
    "patches": [f"patches {CIFAR}", "patches @animals --sampling"],
    "map": ["mapping @fashion-mnist --sample 50000"],
    "audit": [
        f"audit known {CIFAR} @truth --features pixels",
        f"audit known {CIFAR} @truth --features resnet18",
        f"audit errors {CIFAR} @truth",
        "audit flips @animals",
        "audit copies @animals",
    ],
    "scale": [
        *(f"scale grow @scale/{name}" for name in ("cifar-10000", "cifar-100000", "cifar-1000000")),
        "scale grow @scale/files-200000",
        "scale query @scale/cifar-1000000",
        "scale jobs @scale/cifar-1000000",
    ],
}


def main(data: str, *chosen: str) -> int:
    failures = 0
    for section in chosen or SECTIONS:
        print(f"## {section.title()}\n")
        for command in SECTIONS[section]:
            print(f"`{command.replace('@', 'DATA/')}`\n", flush=True)
            module, *words = command.split()
            arguments = [Path(data, word[1:]) if word[0] == "@" else word for word in words]
            line = [sys.executable, "-m", f"benchmarks.{module}", *arguments]
            failures += subprocess.run(line, check=False).returncode != 0
    return failures


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
