"""Exporting a model's folder as ONNX graphs: `python -m keepform.perception.export ROLE FOLDER OUTPUT`.

Each graph is optimised here as far as holds on any processor, and keeps its weights in a file that loads by mapping.
"""

import json
import math
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from onnx import numpy_helper

from keepform.perception.graphs import FOREGROUND_FILE

SAM_SIDE = 768  # of the 1024 that it was trained at: under half of the work, for the same outlines
FREE_SIZE = {"pixels": {2: "height", 3: "width"}}
RIVALS = """
person face shirt shoe bag dog cat bird animal car boat bicycle wheel chair table sofa bed pillow lamp door window
wall floor ceiling roof house building tower bridge fence pole sign picture road tree plant flower leaf lawn rock
mountain sky cloud sea beach shadow meal plate bottle box toy texture blur
"""


def export_encoder(folder: Path, output: Path) -> dict[str, Any]:
    import torch

    model = _pretrained("Dinov2Model", folder)
    side, learnt = model.config.patch_size, model.embeddings.position_embeddings.detach()
    cells = math.isqrt(learnt.shape[1] - 1)

    def positions(_: Any, height: Any, width: Any) -> Any:
        """The same bicubic resizing as two products. ONNX Runtime's own would take a tenth of the model's time."""
        down, across = (
            torch.nn.functional.interpolate(torch.eye(cells)[None, None], (size // side, cells), mode="bicubic")[0, 0]
            for size in (height, width)
        )
        rows = (down @ learnt[0, 1:].reshape(cells, -1)).reshape(-1, cells, learnt.shape[2])
        return torch.cat([learnt[:, :1], (across @ rows).reshape(1, -1, learnt.shape[2])], 1)

    model.embeddings.interpolate_pos_encoding = positions
    inputs = {"pixels": _pixels(4 * side, 5 * side)}
    _trace(model, lambda pixels: model(pixels).last_hidden_state[0, 1:], inputs, FREE_SIZE, output / "model.onnx")
    return {"patch": side}


def export_detector(folder: Path, output: Path) -> dict[str, Any]:
    model = _pretrained("DetrForObjectDetection", folder)

    def detect(pixels: Any) -> Any:
        found = model(pixels)
        return found.logits[0].softmax(-1), found.pred_boxes[0]

    _trace(model, detect, {"pixels": _pixels(96, 128)}, FREE_SIZE, output / "model.onnx")
    return {"labels": [model.config.id2label[index].casefold() for index in range(model.config.num_labels)]}


def export_segmenter(folder: Path, output: Path) -> dict[str, Any]:
    import torch

    model = small_sam(folder)

    def decode(points: Any, labels: Any, *levels: Any) -> Any:
        """A box is two points, labelled 2 and 3. Gives SAM's single answer, then its three for an ambiguous prompt."""
        prompt = {"input_points": points[None, None], "input_labels": labels[None, None], "image_embeddings": levels}
        both = [model(**prompt, multimask_output=several) for several in (False, True)]  # their common part runs once
        return torch.cat([one.pred_masks[0, 0] for one in both]), torch.cat([one.iou_scores[0, 0] for one in both])

    pixels = _pixels(SAM_SIDE, SAM_SIDE)
    _trace(
        model, lambda pixels: tuple(model.get_image_embeddings(pixels)), {"pixels": pixels}, {}, output / "model.onnx"
    )
    inputs = {"points": torch.zeros(3, 2), "labels": torch.ones(3, dtype=torch.int64)}
    inputs |= {f"level{index}": level for index, level in enumerate(model.get_image_embeddings(pixels))}
    _trace(model, decode, inputs, {"points": {0: "count"}, "labels": {0: "count"}}, output / "decoder.onnx")
    return {"side": SAM_SIDE}


def small_sam(folder: Path) -> Any:
    """transformers' SAM 2, for pictures of `SAM_SIDE`."""
    import transformers

    config: Any = transformers.Sam2Config.from_pretrained(folder)
    config.prompt_encoder_config.image_size = SAM_SIDE
    config.vision_config.backbone_feature_sizes = [[SAM_SIDE // stride] * 2 for stride in (4, 8, 16)]
    return _pretrained("Sam2Model", folder, config=config)


def export_namer(folder: Path, output: Path) -> dict[str, Any]:
    """SigLIP's two towers, its vocabulary, and the vectors of the nouns that any other has to beat."""
    import torch
    import transformers

    model, tokenizer = _pretrained("SiglipModel", folder), transformers.AutoTokenizer.from_pretrained(folder)
    side, length = model.config.vision_config.image_size, model.config.text_config.max_position_embeddings
    phrases = [f"a photo of a {noun}" for noun in RIVALS.split()]
    tokens = tokenizer(phrases, padding="max_length", max_length=length, return_tensors="pt")["input_ids"]

    def read(tokens: Any) -> Any:
        return torch.nn.functional.normalize(model.get_text_features(input_ids=tokens).pooler_output)

    def see(pixels: Any) -> Any:
        return torch.nn.functional.normalize(model.get_image_features(pixel_values=pixels).pooler_output)

    _trace(model.vision_model, see, {"pixels": _pixels(side, side)}, {}, output / "model.onnx")
    _trace(model.text_model, read, {"tokens": tokens[:1]}, {}, output / "text.onnx")
    with torch.no_grad():
        np.save(output / "rivals.npy", read(tokens).numpy())
    shutil.copyfile(folder / "spiece.model", output / "spiece.model")
    return {"side": side, "length": length}


def export_foreground(folder: Path, output: Path) -> dict[str, Any]:
    """It is published as a graph in float16, which a CPU would cast at every layer. Only its main output is kept."""
    graph = (model := onnx.load(folder / FOREGROUND_FILE)).graph
    (kept,) = (one for one in graph.output if one.name == "output")
    del graph.output[:], graph.value_info[:]
    graph.output.append(kept)
    attributes = [one for node in graph.node for one in node.attribute]
    for tensor in (*graph.initializer, *(one.t for one in attributes if one.HasField("t"))):
        if tensor.data_type == onnx.TensorProto.FLOAT16:
            tensor.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(tensor).astype("float32"), tensor.name))
    for cast in (one for one in attributes if one.name == "to" and one.i == onnx.TensorProto.FLOAT16):
        cast.i = onnx.TensorProto.FLOAT
    for length, axis in zip((1, 3, 1024, 1024), graph.input[0].type.tensor_type.shape.dim, strict=True):
        axis.dim_value = length
    _save(model.SerializeToString(), path := output / "model.onnx")  # which folds the sizes of its layers to constants
    _save(_for_any_size(onnx.load(path)).SerializeToString(), path)
    return {}


def _for_any_size(model: onnx.ModelProto) -> onnx.ModelProto:
    """Makes a convolutional graph enlarge by factors, where it enlarged to fixed sizes."""
    graph = (model := onnx.shape_inference.infer_shapes(model)).graph
    axes = {one.name: one.type.tensor_type.shape.dim for one in (*graph.value_info, *graph.input, *graph.output)}
    for node in (node for node in graph.node if node.op_type == "Resize"):
        pairs = zip(axes[node.output[0]], axes[node.input[0]], strict=True)
        factors = np.array([after.dim_value / before.dim_value for after, before in pairs], np.float32)
        graph.initializer.append(numpy_helper.from_array(factors, name := f"{node.output[0]} factors"))
        node.input[1:] = "", name
    for ends in (graph.input, graph.output):
        axes[ends[0].name][2].dim_param, axes[ends[0].name][3].dim_param = "height", "width"
    del graph.value_info[:]
    return model


def _pretrained(kind: str, folder: Path, **options: Any) -> Any:
    import torch
    import transformers

    load = getattr(transformers, kind).from_pretrained
    model, report = load(folder, dtype=torch.float32, use_safetensors=True, output_loading_info=True, **options)
    if report["missing_keys"]:
        raise ValueError("its weights are of another model")
    return model.eval()


def _pixels(height: int, width: int) -> Any:
    import torch

    return torch.zeros(1, 3, height, width)


def _trace(model: Any, function: Callable[..., Any], inputs: dict[str, Any], free: dict[str, Any], path: Path) -> None:
    """`function` calls the `model` on the `inputs`, whose `free` axes may have any length."""
    import torch

    module = torch.nn.ModuleDict({"model": model}).eval()
    module.forward = function
    with torch.no_grad():
        arguments = tuple(inputs.values())
        torch.onnx.export(
            module, arguments, path, input_names=[*inputs], dynamic_axes=free, opset_version=17, dynamo=False
        )
    _save(path.read_bytes(), path)


def _save(graph: bytes, path: Path) -> None:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(path)
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", f"{path.stem}.weights")
    onnxruntime.InferenceSession(graph, options, ["CPUExecutionProvider"])


def main(role: str, folder: Path, output: Path) -> None:
    try:
        (output / "facts.json").write_text(json.dumps(globals()[f"export_{role}"](folder, output)))
    except Exception as error:  # the last line of the errors goes into the user's message
        sys.exit(str(error).strip().partition("\n")[0] or type(error).__name__)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
