"""The ONNX model that turns text into vectors, and getting it. Only ``install`` uses the network."""

import json
import os
import shutil
from importlib.util import find_spec
from typing import Any

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, entries, read_utf8, write_atomic
from byheart.locations import Locations

DEFAULT = "Xenova/all-MiniLM-L6-v2"
# Where a model's folder may have it, smallest first.
_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_int8.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_ABOUT = "model.json"
_MOST_TOKENS = 256


def is_available() -> bool:
    return all(map(find_spec, ("numpy", "onnxruntime", "tokenizers")))


def require_the_extra() -> None:
    if not is_available():
        raise ByheartError(
            "Search by meaning needs an extra. In byheart's clone, run: BYHEART_EXTRAS=semantic ./scripts/install"
        )


def installed(folder: str) -> dict[str, str] | None:
    """Its ``name``, and an ``id`` that is new with each installation."""
    try:
        about: dict[str, str] = json.loads(read_utf8(os.path.join(folder, _ABOUT)))
    except (UnreadableFile, ValueError):
        return None
    return about


def install(locations: Locations, source: str) -> None:
    """From a folder, else from Hugging Face. A model that doesn't run leaves the earlier one in place."""
    require_the_extra()
    locations.create()
    staging = f"{locations.model}.new"
    shutil.rmtree(staging, ignore_errors=True)
    os.mkdir(staging, 0o700)
    try:
        is_folder = os.path.isdir(locations.expand(source))
        weights, tokenizer = (
            _in_folder(locations.expand(source))
            if is_folder
            else _downloaded(source, os.path.join(staging, "download"))
        )
        shutil.copyfile(weights, os.path.join(staging, "model.onnx"))
        shutil.copyfile(tokenizer, os.path.join(staging, "tokenizer.json"))
        shutil.rmtree(os.path.join(staging, "download"), ignore_errors=True)
        write_atomic(os.path.join(staging, _ABOUT), json.dumps({"name": source, "id": os.urandom(8).hex()}))
        try:
            Encoder(staging).encode(["A trial."])
        except Exception as error:  # the runtime's and the tokenizer's errors have no common base
            raise ByheartError(f"{source} doesn't work as a text encoder: {str(error)[:200]}") from error
        shutil.rmtree(locations.model, ignore_errors=True)
        os.rename(staging, locations.model)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _in_folder(folder: str) -> tuple[str, str]:
    others = [entry.path for entry in entries(folder) if entry.name.endswith(".onnx")]
    weights = next(
        filter(os.path.isfile, [*(os.path.join(folder, each) for each in _WEIGHTS), *others]), None
    )
    if not weights or not os.path.isfile(tokenizer := os.path.join(folder, "tokenizer.json")):
        raise ByheartError(f"{folder} needs a tokenizer.json, and a model.onnx in it or in onnx/.")
    return weights, tokenizer


def _downloaded(name: str, folder: str) -> tuple[str, str]:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    def fetch(file: str) -> str | None:
        try:
            return str(hf_hub_download(name, file, local_dir=folder))
        except EntryNotFoundError as error:
            if isinstance(error, FileNotFoundError):  # the hub couldn't be reached
                raise
            return None

    try:
        tokenizer = fetch("tokenizer.json")
        weights = tokenizer and next(filter(None, map(fetch, _WEIGHTS)), None)
    except Exception as error:  # its HTTP client's errors have changed from release to release
        cause = " ".join(str(error).split())[:160]
        raise ByheartError(f"{name} is no folder, and can't be fetched from Hugging Face: {cause}") from error
    if not (tokenizer and weights):
        raise ByheartError(f"{name} has no ONNX file with a tokenizer.json. Try {DEFAULT}.")
    return weights, tokenizer


class Encoder:
    def __init__(self, folder: str, threads: int = 1) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        about = installed(folder) or {"name": "", "id": ""}
        self.id = about["id"]
        # The E5 family was trained with these in front of its texts.
        self._prefixes = ("passage: ", "query: ") if "e5-" in about["name"].lower() else ("", "")
        # In the file, since each release of the library has another way to switch these off.
        with open(os.path.join(folder, "tokenizer.json"), encoding="utf-8") as file:
            tokenizer: Any = Tokenizer.from_str(
                json.dumps(json.load(file) | {"padding": None, "truncation": None})
            )
        self._tokenizer = tokenizer if hasattr(tokenizer, "encode") else tokenizer.compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = threads, 3
        self._session = onnxruntime.InferenceSession(
            os.path.join(folder, "model.onnx"), options, ["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]

    def encode(self, texts: list[str], *, as_query: bool = False) -> Any:
        """A vector of length one for each. One at a time: padding would change a quantized model's results."""
        import numpy as np

        vectors = []
        for text in texts:
            *tokens, closing = self._tokenizer.encode(self._prefixes[as_query] + text).ids
            ids = np.array([[*tokens[: _MOST_TOKENS - 1], closing]], np.int64)
            known = {
                "input_ids": ids,
                "attention_mask": np.ones_like(ids),
                "token_type_ids": np.zeros_like(ids),
            }
            output = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
            vector = output.mean(axis=0) if output.ndim == 2 else output
            vectors.append(vector / (np.linalg.norm(vector) or 1))
        return np.array(vectors, np.float32)
