"""The `dino` extra: DINOv2 patch features and DETR boxes, both loaded by name from the Hugging Face hub."""

from __future__ import annotations

from functools import cache
from itertools import product
from typing import Any

import cv2
import numpy as np

from support_surfaces.core.errors import InputError, import_extra
from support_surfaces.image.photo import Bytes, Floats

BACKBONE = "facebook/dinov2-small"
DETECTOR = "facebook/detr-resnet-50"
WIDTH = 384  # features per patch
_PATCH = 14  # pixels of the network's input
_PIXELS_PER_PATCH = 10  # of the working image
_DETR_SCALE = 2  # times the working image
_MEAN, _DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32) * 255


def patch_grid(shape: tuple[int, ...]) -> tuple[int, int]:
    """Rows and columns of patches for a working image."""
    return round(shape[0] / _PIXELS_PER_PATCH), round(shape[1] / _PIXELS_PER_PATCH)


def patch_features(image: Bytes) -> Floats:
    """(patches, WIDTH), row by row."""
    rows, columns = patch_grid(image.shape)
    outputs = _run(load(BACKBONE), image, rows * _PATCH, columns * _PATCH)
    return outputs.last_hidden_state[0, 1:].float().numpy()


def detr_objects(image: Bytes) -> list[tuple[Floats, float, str]]:
    """Each query's (left, top, right, bottom) as shares of the image, its score, and its COCO class name."""
    network = load(DETECTOR)
    outputs = _run(network, image, image.shape[0] * _DETR_SCALE, image.shape[1] * _DETR_SCALE)
    scores = outputs.logits[0].float().softmax(-1).numpy()[:, :-1]  # the last class is "no object"
    middle, size = np.split(outputs.pred_boxes[0].float().numpy(), 2, axis=1)
    corners = np.hstack([middle - size / 2, middle + size / 2])
    return [
        (box, float(row.max()), network.config.id2label[int(row.argmax())])
        for box, row in zip(corners, scores, strict=True)
    ]


@cache
def load(name: str) -> Any:
    """The network, downloaded on first use."""
    torch, transformers = import_extra("torch", "dino"), import_extra("transformers", "dino")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    loader, options = transformers.AutoModel, {}
    if name == DETECTOR:
        loader = transformers.AutoModelForObjectDetection
        options = {
            "backbone_config": transformers.ResNetConfig(out_features=["stage4"]),
            "key_mapping": _resnet_names(),
        }
    try:
        network, report = loader.from_pretrained(name, output_loading_info=True, **options)
    except OSError as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(f"cannot load {name} ({cause}); go online once, or copy it into HF_HOME") from error
    if report["missing_keys"]:  # they would stay random
        raise InputError(f"transformers {transformers.__version__} reads only part of {name}; upgrade it")
    # bfloat16 is about three times quicker where the CPU has it, and far slower where it is emulated.
    native = hasattr(torch.cpu, "get_capabilities") and torch.cpu.get_capabilities().get("avx512_bf16")
    return network.to(torch.bfloat16) if native and name == BACKBONE else network


def _resnet_names() -> dict[str, str]:
    """DETR is stored for timm's ResNet, which needs torchvision. The one in transformers differs only in its names."""
    names = {r"model\.conv1\.": "model.embedder.embedder.convolution."}
    names[r"model\.bn1\."] = "model.embedder.embedder.normalization."
    parts = {r"downsample\.0": "shortcut.convolution", r"downsample\.1": "shortcut.normalization"}
    for index in range(3):
        parts |= {f"conv{index + 1}": f"layer.{index}.convolution", f"bn{index + 1}": f"layer.{index}.normalization"}
    for stage, (old, new) in product(range(4), parts.items()):
        names[rf"layer{stage + 1}\.(\d+)\.{old}\."] = rf"encoder.stages.{stage}.layers.\1.{new}."
    return names


def _run(network: Any, image: Bytes, rows: int, columns: int) -> Any:
    torch = import_extra("torch", "dino")
    pixels = (cv2.resize(image, (columns, rows), interpolation=cv2.INTER_CUBIC) - _MEAN) / _DEVIATION
    with torch.inference_mode():
        return network(pixel_values=torch.from_numpy(pixels).permute(2, 0, 1)[None].to(network.dtype))
