"""Trains a small network on noise, and prints the mean time of a step after warming up.

`gpu-bound` keeps the GPU busy with large matrices. `launch-bound` runs many layers so small that
the GPU waits for Python. The GPU tests find their lines by the [tags].
"""

import argparse
import time

import torch  # type: ignore[import-not-found, unused-ignore]

# Batch rows, layer width and layer count.
SIZES = {"gpu-bound": (8192, 2048, 8), "launch-bound": (16, 64, 48)}
WARM_UP_STEPS = 5


def build_network(width: int, depth: int) -> torch.nn.Module:
    layers: list[torch.nn.Module] = []
    for _ in range(depth):
        layers += [
            torch.nn.LayerNorm(width),
            torch.nn.Linear(width, width),
            torch.nn.GELU(),
        ]
    return torch.nn.Sequential(*layers).cuda()


def train(
    network: torch.nn.Module,
    optimizer: torch.optim.Optimizer,
    batch: torch.Tensor,
    steps: int,
) -> None:
    for _ in range(steps):
        with torch.cuda.nvtx.range("step"):
            optimizer.zero_grad()
            loss = torch.nn.functional.mse_loss(network(batch), batch)  # [forward]
            loss.backward()  # [backward]
            optimizer.step()  # [optimizer]
    torch.cuda.synchronize()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", choices=SIZES)
    parser.add_argument("steps", type=int, nargs="?", default=50)
    arguments = parser.parse_args()
    if arguments.steps < 1:
        parser.error("steps must be 1 or more")
    rows, width, depth = SIZES[arguments.size]
    network = build_network(width, depth)
    optimizer = torch.optim.Adam(network.parameters())
    batch = torch.randn(rows, width, device="cuda")
    train(network, optimizer, batch, WARM_UP_STEPS)
    start = time.perf_counter()
    train(network, optimizer, batch, arguments.steps)
    step_us = (time.perf_counter() - start) / arguments.steps * 1e6
    print(f"{arguments.size}: {step_us:.1f} us/round")


if __name__ == "__main__":
    main()
