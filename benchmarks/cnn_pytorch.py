"""The peer for `benchmarks.cnn`: the same layers in PyTorch, with flips and one-cycle SGD.

python benchmarks/cnn_pytorch.py DATA.npz EPOCHS
"""

import json
import sys
import time

import numpy as np
import torch
from torch import nn

BATCH = 128


def build(channels: int, side: int, classes: int) -> nn.Module:
    layers: list[nn.Module] = []
    for width in (32, 64, 128):
        layers += [nn.Conv2d(channels, width, 3, padding=1, bias=False), nn.MaxPool2d(2)]
        layers += [nn.BatchNorm2d(width), nn.ReLU(inplace=True)]
        channels, side = width, side // 2
    layers += [nn.Flatten(), nn.Linear(channels * side**2, 128, bias=False), nn.BatchNorm1d(128)]
    layers += [nn.ReLU(inplace=True), nn.Linear(128, classes)]
    return nn.Sequential(*layers).to(memory_format=torch.channels_last)


def scaled(images: torch.Tensor) -> torch.Tensor:
    """(n, h, w, c) uint8 as channels-last floats, the layout that is fastest on a CPU."""
    return (images.permute(0, 3, 1, 2).float() - 127.5) / 63.75


def train(network: nn.Module, images: torch.Tensor, labels: torch.Tensor, epochs: int) -> None:
    optimizer = torch.optim.SGD(network.parameters(), 0.1, 0.9, weight_decay=5e-4, nesterov=True)
    steps = len(images) // BATCH
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 0.2, epochs * steps, pct_start=0.2, anneal_strategy="linear"
    )
    for _ in range(epochs):
        for batch in torch.randperm(len(images))[: steps * BATCH].view(steps, BATCH):
            chosen = images[batch]
            chosen[::2] = chosen[::2].flip(2)
            scores = network(scaled(chosen))
            optimizer.zero_grad()
            nn.functional.cross_entropy(scores, labels[batch], label_smoothing=0.1).backward()
            optimizer.step()
            schedule.step()


def main() -> None:
    torch.manual_seed(0)
    data = {name: torch.from_numpy(array) for name, array in np.load(sys.argv[1]).items()}
    images, labels = data["images"], data["labels"].long()
    network = build(images.shape[3], images.shape[1], int(labels.max()) + 1)
    start, cpu = time.perf_counter(), time.process_time()
    train(network, images, labels, int(sys.argv[2]))
    found = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
    network.eval()
    with torch.no_grad():
        parts = map(scaled, data["test_images"].split(BATCH))
        scores = torch.cat([network(part) + network(part.flip(3)) for part in parts])
    found["accuracy"] = (scores.argmax(1) == data["test_labels"]).float().mean().item()
    print(json.dumps(found))


if __name__ == "__main__":
    main()
