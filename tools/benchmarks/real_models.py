"""The two real models on which the diagnosing commands are tested and measured. Neither is committed."""

import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from onnx_conformance.errors import InputError
from onnx_conformance.values import Array


def minilm() -> Path:
    """Xenova/all-MiniLM-L6-v2, downloaded on the first call."""
    if not find_spec("huggingface_hub"):
        raise InputError("the download of MiniLM needs the package huggingface_hub; install it with pip")
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")).resolve()


def sentence(tokens: int) -> dict[str, Array]:
    """Inputs for MiniLM: random words, of which the last eighth is masked as padding."""
    ids = np.random.default_rng(0).integers(1000, 30000, (1, tokens))
    mask = (np.arange(tokens) < tokens - tokens // 8).astype(np.int64)[None]
    return {"input_ids": ids * mask, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}


def picture() -> dict[str, Array]:
    return {"image": np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)}


def export_resnet18(path: Path, *, dynamo: bool = False) -> Array:
    """Export ResNet-18 with seeded weights, and return what PyTorch itself makes of `picture()`."""
    import torch
    from torch import nn

    def convolution(inputs: int, outputs: int, size: int, stride: int) -> list[nn.Module]:
        layer, norm = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), nn.BatchNorm2d(outputs)
        nn.init.kaiming_normal_(layer.weight)
        nn.init.uniform_(norm.weight, 0.5, 1.0)
        nn.init.normal_(norm.bias, 0, 0.1)
        return [layer, norm]

    def block(inputs: int, outputs: int) -> nn.Module:
        stride = outputs // inputs
        first, second = convolution(inputs, outputs, 3, stride), convolution(outputs, outputs, 3, 1)
        shortcut = nn.Sequential(*(convolution(inputs, outputs, 1, stride) if stride > 1 else ()))
        paths = nn.ModuleDict({"body": nn.Sequential(*first, nn.ReLU(), *second), "shortcut": shortcut})
        paths.forward = lambda x: torch.relu(paths.body(x) + paths.shortcut(x))
        return paths

    torch.manual_seed(0)
    widths = [64, 64, 64, 128, 128, 256, 256, 512, 512]
    stem = [*convolution(3, 64, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(512, 1000)]
    network = nn.Sequential(*stem, *map(block, widths, widths[1:]), *head).eval()
    image = torch.from_numpy(picture()["image"])
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(network, (image,), path, input_names=["image"], dynamo=dynamo, verbose=False)
        return np.asarray(network(image))
