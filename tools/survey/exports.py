"""The surveyed models: published files, and networks of `transformers` as PyTorch exports them.

An exported network has random weights and few, narrow layers, which changes none of its operators.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from onnx_conformance.values import Array

PUBLISHED = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm.quantised": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "whisper_decoder": ("Xenova/whisper-tiny", "onnx/decoder_model_merged.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
    "kokoro.quantised": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
}


@dataclass(frozen=True)
class Network:
    """`model` is a class of `transformers`, and `settings` go to its configuration."""

    model: str
    settings: Mapping[str, object]
    inputs: Mapping[str, Array]


def _normal(*shape: int) -> Array:
    return np.random.default_rng(0).standard_normal(shape, np.float32)


_PICTURE = {"pixel_values": _normal(2, 3, 64, 64)}
_WORDS = {"input_ids": np.arange(3, 19).reshape(2, 8), "attention_mask": np.ones((2, 8), np.int64)}
_REPLY = {
    "decoder_input_ids": np.arange(3, 13).reshape(2, 5),
    "decoder_attention_mask": np.ones((2, 5), np.int64),
}
_LAYER = {"hidden_size": 32, "intermediate_size": 64, "num_hidden_layers": 1, "num_attention_heads": 4}
_TEXT = {"vocab_size": 99, "bos_token_id": 1, "eos_token_id": 2, "pad_token_id": 0, "use_cache": False}
_TWO_STAGES = {"depths": [1, 1], "hidden_sizes": [16, 32]}
_BOTH_STACKS = {
    f"{stack}_{name}": value
    for stack in ("encoder", "decoder")
    for name, value in {"layers": 1, "attention_heads": 4, "ffn_dim": 64}.items()
}

NETWORKS = {
    "resnet": Network("ResNetForImageClassification", _TWO_STAGES, _PICTURE),
    "mobilenet": Network("MobileNetV2ForImageClassification", {"depth_multiplier": 0.35}, _PICTURE),
    "efficientnet": Network(
        "EfficientNetForImageClassification",
        {"width_coefficient": 0.25, "depth_coefficient": 0.25, "hidden_dim": 320},
        _PICTURE,
    ),
    "lcnet": Network("PPLCNetForImageClassification", {"scale": 0.25}, _PICTURE),
    "levit": Network("LevitForImageClassification", {"image_size": 64, "depths": [1, 1, 1]}, _PICTURE),
    "convnext": Network("ConvNextForImageClassification", {**_TWO_STAGES, "num_stages": 2}, _PICTURE),
    "vit": Network("ViTForImageClassification", {**_LAYER, "image_size": 64}, _PICTURE),
    "swin": Network(
        "SwinForImageClassification",
        {"image_size": 64, "embed_dim": 16, "depths": [2, 1], "num_heads": [2, 2], "window_size": 4},
        _PICTURE,
    ),
    "segformer": Network("SegformerForSemanticSegmentation", {"depths": [1, 1, 1, 1]}, _PICTURE),
    "rt_detr": Network(
        "RTDetrForObjectDetection",
        {
            "backbone_config": {
                "model_type": "rt_detr_resnet",
                "depths": [1, 1, 1, 1],
                "hidden_sizes": [16, 32, 64, 128],
                "out_indices": [2, 3, 4],
            },
            "encoder_in_channels": [32, 64, 128],
            "decoder_layers": 1,
            "num_queries": 10,
        },
        _PICTURE,
    ),
    "clip": Network(
        "CLIPModel",
        {"text_config": _LAYER | _TEXT, "vision_config": {**_LAYER, "image_size": 64}},
        _PICTURE | _WORDS,
    ),
    "bert": Network("BertForSequenceClassification", _LAYER | _TEXT, _WORDS),
    "gpt2": Network("GPT2LMHeadModel", {"n_embd": 32, "n_layer": 1, "n_head": 4, **_TEXT}, _WORDS),
    "llama": Network("LlamaForCausalLM", {**_LAYER, **_TEXT, "num_key_value_heads": 2}, _WORDS),
    "t5": Network(
        "T5ForConditionalGeneration",
        {"d_model": 32, "d_kv": 8, "d_ff": 64, "num_layers": 1, "num_heads": 4, **_TEXT},
        _WORDS | _REPLY,
    ),
    "whisper": Network(
        "WhisperForConditionalGeneration",
        {"d_model": 32, "max_source_positions": 20, "decoder_start_token_id": 1, **_BOTH_STACKS, **_TEXT},
        {"input_features": _normal(2, 80, 40)} | _REPLY,
    ),
    "wav2vec2": Network(
        "Wav2Vec2ForCTC", {**_LAYER, "conv_dim": [16] * 7}, {"input_values": _normal(2, 4000)}
    ),
}


def _export(network: Network, path: Path, *, dynamo: bool) -> None:
    """With a batch of any size, at opset 17 by the tracing exporter and at 20 by the newer one."""
    import torch
    import transformers

    torch.manual_seed(0)
    model_class = getattr(transformers, network.model)
    model = model_class(model_class.config_class(**network.settings)).eval()
    for weights in model.parameters():  # As trained ones are, all are distinct: exporters merge equal ones.
        weights.data += torch.rand_like(weights) / 100
    names = list(network.inputs)

    class FirstOutput(torch.nn.Module):  # type: ignore[misc]
        def __init__(self) -> None:
            super().__init__()
            self.model = model

        def forward(self, *values: torch.Tensor) -> object:
            return self.model(**dict(zip(names, values, strict=True)))[0]

    batch = {0: "batch"}
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            FirstOutput().eval(),
            tuple(map(torch.from_numpy, network.inputs.values())),
            path,
            input_names=names,
            dynamo=dynamo,
            opset_version=20 if dynamo else 17,
            dynamic_axes=None if dynamo else dict.fromkeys(names, batch),
            dynamic_shapes=((batch,) * len(names),) if dynamo else None,
            external_data=False,
            verbose=False,
        )


def _quantise_statically(source: Path, path: Path, inputs: Mapping[str, Array], *, signed: bool) -> None:
    """Signed codes come as pairs of QuantizeLinear and DequantizeLinear, unsigned ones as operators."""
    from onnxruntime import quantization

    class Calibration(quantization.CalibrationDataReader):  # type: ignore[misc]
        left = iter([dict(inputs)])

        def get_next(self) -> dict[str, Array] | None:
            return next(self.left, None)

    form = quantization.QuantFormat.QDQ if signed else quantization.QuantFormat.QOperator
    codes = quantization.QuantType.QInt8 if signed else quantization.QuantType.QUInt8
    quantization.quantize_static(source, path, Calibration(), form, per_channel=True, activation_type=codes)


def _halve(source: Path, path: Path) -> None:
    from onnxruntime.transformers.float16 import convert_float_to_float16

    onnx.save(convert_float_to_float16(onnx.load(source)), path)


def _makers(network: Network, traced: Path) -> dict[str, Callable[[Path], None]]:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    makers: dict[str, Callable[[Path], None]] = {
        "traced": lambda path: _export(network, path, dynamo=False),
        "dynamo": lambda path: _export(network, path, dynamo=True),
        "float16": lambda path: _halve(traced, path),
        "dynamic": lambda path: quantize_dynamic(traced, path, weight_type=QuantType.QUInt8),
        "qdq": lambda path: _quantise_statically(traced, path, network.inputs, signed=True),
    }
    if network.inputs is _PICTURE:
        makers["qlinear"] = lambda path: _quantise_statically(traced, path, network.inputs, signed=False)
    return makers


def surveyed_models(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each model with its name. One that lies in the folder already is not made again."""
    from huggingface_hub import hf_hub_download

    for name, (repository, file) in PUBLISHED.items():
        yield name, Path(hf_hub_download(repository, file))
    folder.mkdir(parents=True, exist_ok=True)
    for name, network in NETWORKS.items():
        for form, make in _makers(network, folder / f"{name}.traced.onnx").items():
            path = folder / f"{name}.{form}.onnx"
            if not path.exists():
                make(path)
            yield path.stem, path
