"""A server that imports PyTorch on a worker thread."""

import threading
import warnings

warnings.simplefilter("ignore")


def multiply(size):
    import torch

    torch.ones(size, size) @ torch.ones(size, size)


worker = threading.Thread(target=multiply, args=[2])
worker.start()
worker.join()
multiply(3)
