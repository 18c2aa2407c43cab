"""The peer of `features.py networks`: the publisher's own code in PyTorch, from files to vectors.

python benchmarks/features_pytorch.py (resnet18 | dinov2) SIDE OUT.npz IMAGE...
"""

import sys
from collections.abc import Callable

import numpy as np
import torch
from PIL import Image
from timing import best_of

MEAN, STD = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
BATCHES = (8, 32)


def load(name: str) -> Callable[[torch.Tensor], torch.Tensor]:
    if name == "resnet18":
        import timm

        return timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    from transformers import Dinov2Model

    model = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    return lambda images: model(images).pooler_output


def main() -> None:
    name, side, out, *files = sys.argv[1:]
    model = load(name)

    def read(file: str) -> torch.Tensor:
        image = Image.open(file).convert("RGB").resize([int(side)] * 2, Image.Resampling.BICUBIC)
        return (torch.from_numpy(np.array(image)).permute(2, 0, 1) / 255 - MEAN) / STD

    @torch.inference_mode()
    def run(files: list[str], size: int) -> np.ndarray:
        batches = (files[start : start + size] for start in range(0, len(files), size))
        return torch.cat(
            [model(torch.stack([read(f) for f in batch])) for batch in batches]
        ).numpy()

    run(files[:2], 2)
    runs = [best_of(1, lambda size=size: run(files, size)) for size in BATCHES]
    np.savez(out, seconds=min(seconds for seconds, _ in runs), vectors=runs[0][1])


if __name__ == "__main__":
    main()
