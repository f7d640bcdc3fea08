"""The ONNX model that turns text into vectors, and getting it. Only ``install`` uses the network.

The libraries come with an extra that may not be installed, so they are imported where they are used.
"""

import json
import os
import shutil
from importlib.util import find_spec
from typing import Any, NamedTuple

from byheart.errors import ByheartError
from byheart.files import UnreadableFile, entries, read_utf8, write_atomic
from byheart.locations import Locations

DEFAULT = "Xenova/all-MiniLM-L6-v2"
ALL_THREADS = 0

# The files of an installed model.
_WEIGHTS = "model.onnx"
_TOKENIZER = "tokenizer.json"
_ABOUT = "model.json"
# Where a published model may have its weights, smallest first.
_PUBLISHED_WEIGHTS = (
    "onnx/model_quantized.onnx",
    "onnx/model_int8.onnx",
    "model_quantized.onnx",
    "onnx/model.onnx",
    "model.onnx",
)
_MOST_TOKENS = 256

Array = Any  # of numpy


class Installed(NamedTuple):
    name: str
    id: str  # new with each installation


class _Files(NamedTuple):
    weights: str
    tokenizer: str


def is_available() -> bool:
    """Whether the libraries that run a model are installed."""
    return all(map(find_spec, ("numpy", "onnxruntime", "tokenizers")))


def require_the_extra() -> None:
    if not is_available():
        raise ByheartError(
            "Search by meaning needs an extra. In byheart's clone, run: BYHEART_EXTRAS=semantic ./scripts/install"
        )


def installed(folder: str) -> Installed | None:
    """The model that is installed in ``folder``, if any."""
    try:
        about = json.loads(read_utf8(os.path.join(folder, _ABOUT)))
        return Installed(about["name"], about["id"])
    except (UnreadableFile, ValueError, KeyError, TypeError):
        return None


def install(locations: Locations, source: str) -> None:
    """Install a model from a folder, or else from Hugging Face. One that doesn't run leaves the earlier in place."""
    require_the_extra()
    locations.create()
    staging = f"{locations.model}.new"
    shutil.rmtree(staging, ignore_errors=True)
    os.mkdir(staging, 0o700)
    try:
        _stage(locations, source, staging)
        try:
            Encoder(staging).encode(["A trial."])
        except Exception as error:  # the runtime's and the tokenizer's errors have no common base
            raise ByheartError(f"{source} doesn't work as a text encoder: {str(error)[:200]}") from error
        shutil.rmtree(locations.model, ignore_errors=True)
        os.rename(staging, locations.model)
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _stage(locations: Locations, source: str, staging: str) -> None:
    """Put the files of an installed model in ``staging``."""
    folder = locations.expand(source)
    downloads = os.path.join(staging, "download")
    files = _find_in(folder) if os.path.isdir(folder) else _download(source, downloads)
    shutil.copyfile(files.weights, os.path.join(staging, _WEIGHTS))
    shutil.copyfile(files.tokenizer, os.path.join(staging, _TOKENIZER))
    shutil.rmtree(downloads, ignore_errors=True)
    about = Installed(name=source, id=os.urandom(8).hex())
    write_atomic(os.path.join(staging, _ABOUT), json.dumps(about._asdict()))


def _find_in(folder: str) -> _Files:
    candidates = [os.path.join(folder, name) for name in _PUBLISHED_WEIGHTS]
    candidates += [entry.path for entry in entries(folder) if entry.name.endswith(".onnx")]
    weights = [path for path in candidates if os.path.isfile(path)]
    tokenizer = os.path.join(folder, _TOKENIZER)
    if not weights or not os.path.isfile(tokenizer):
        raise ByheartError(f"{folder} needs a tokenizer.json, and a model.onnx in it or in onnx/.")
    return _Files(weights[0], tokenizer)


def _download(name: str, folder: str) -> _Files:
    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import EntryNotFoundError

    def fetch(file: str) -> str | None:
        """None if the model has no such file."""
        try:
            return str(hf_hub_download(name, file, local_dir=folder))
        except Exception as error:  # its HTTP client's errors have changed from release to release
            # One that is a FileNotFoundError as well says that the hub couldn't be reached.
            if isinstance(error, EntryNotFoundError) and not isinstance(error, FileNotFoundError):
                return None
            cause = " ".join(str(error).split())[:160]
            raise ByheartError(
                f"{name} is no folder, and can't be fetched from Hugging Face: {cause}"
            ) from error

    tokenizer = fetch(_TOKENIZER)
    if tokenizer:
        for file in _PUBLISHED_WEIGHTS:
            weights = fetch(file)
            if weights:
                return _Files(weights, tokenizer)
    raise ByheartError(f"{name} has no ONNX file with a tokenizer.json. Try {DEFAULT}.")


class Encoder:
    """Runs the model in ``folder``."""

    def __init__(self, folder: str, threads: int = 1) -> None:
        import onnxruntime

        onnxruntime.disable_telemetry_events()
        about = installed(folder) or Installed(name="", id="")
        self.id = about.id
        self._is_e5 = "e5-" in about.name.lower()
        self._tokenizer = _load_tokenizer(os.path.join(folder, _TOKENIZER))
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = 3  # errors only
        self._session = onnxruntime.InferenceSession(
            os.path.join(folder, _WEIGHTS), options, ["CPUExecutionProvider"]
        )
        self._input_names = [model_input.name for model_input in self._session.get_inputs()]

    def encode(self, texts: list[str], *, as_query: bool = False) -> Array:
        """A vector of length one for each text. One at a time: padding would change a quantized model's results."""
        import numpy as np

        prefix = ""
        if self._is_e5:  # that family was trained with these in front of its texts
            prefix = "query: " if as_query else "passage: "
        return np.array([self._encode_one(prefix + text) for text in texts], np.float32)

    def _encode_one(self, text: str) -> Array:
        import numpy as np

        token_ids = list(self._tokenizer.encode(text).ids)
        del token_ids[_MOST_TOKENS - 1 : -1]  # the closing token stays
        batch = np.array([token_ids], np.int64)
        inputs = {
            "input_ids": batch,
            "attention_mask": np.ones_like(batch),
            "token_type_ids": np.zeros_like(batch),
        }
        outputs = self._session.run(None, {name: inputs[name] for name in self._input_names})
        (vector,) = outputs[0]
        if vector.ndim == 2:  # one for each token
            vector = vector.mean(axis=0)
        return vector / (np.linalg.norm(vector) or 1)


def _load_tokenizer(path: str) -> Any:
    from tokenizers import Tokenizer

    with open(path, encoding="utf-8") as file:
        settings = json.load(file)
    # In the settings, since each release of the library has another way to switch these off.
    settings |= {"padding": None, "truncation": None}
    tokenizer: Any = Tokenizer.from_str(json.dumps(settings))
    return tokenizer if hasattr(tokenizer, "encode") else tokenizer.compile()
