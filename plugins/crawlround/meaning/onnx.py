"""A sentence-embedding model in ONNX form, as Sentence Transformers and Transformers.js publish them."""

import json
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import xxhash
from tokenizers import Tokenizer, Truncation

from crawlround.errors import UsageError

_NETWORKS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")  # fastest first
_POOLING, _LENGTH, _PROMPTS = "1_Pooling/config.json", "sentence_bert_config.json", "config_sentence_transformers.json"
_USUAL_TOKENS, _MOST_TOKENS = 256, 512
_CHARACTERS_IN_A_TOKEN = 16  # at most, near enough; it spares the tokenizer the rest of a long text


def download(name: str) -> Path:
    """The model's folder in the hub's cache. Once it is there, the hub is not asked again."""
    import huggingface_hub as hub

    for network in _NETWORKS:
        if isinstance(cached := hub.try_to_load_from_cache(name, network), str):
            return Path(cached.removesuffix(network))
    try:
        files = [file.rfilename for file in hub.model_info(name).siblings or ()]
        if network := next((network for network in _NETWORKS if network in files), ""):
            for file in ("tokenizer.json", _POOLING, _LENGTH, _PROMPTS, f"{network}_data"):
                if file in files:
                    hub.hf_hub_download(name, file)
            return Path(str(hub.hf_hub_download(name, network)).removesuffix(network))  # last: it marks the whole
    except Exception as error:  # the hub's client raises those of several libraries
        reason = str(error).strip().partition("\n")[0]
        raise UsageError(f"{name} is not a folder, and the Hugging Face hub did not give it: {reason}") from None
    raise UsageError(f"{name} has no ONNX file. Name an ONNX export of it, such as Xenova/all-MiniLM-L6-v2.")


class OnnxModel:
    def __init__(self, name: str, folder: Path) -> None:
        network = next((folder / network for network in _NETWORKS if (folder / network).is_file()), None)
        if network is None or not (folder / "tokenizer.json").is_file():
            raise UsageError(f"{folder} must hold tokenizer.json, and model.onnx or onnx/model.onnx.")
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        onnxruntime.disable_telemetry_events()
        try:
            self._session = onnxruntime.InferenceSession(network, options, ["CPUExecutionProvider"])
            self._inputs = [each.name for each in self._session.get_inputs()]
            outputs = [each.name for each in self._session.get_outputs()]
            self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]
            self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
            self._tokens = min(_json(folder / _LENGTH).get("max_seq_length") or _USUAL_TOKENS, _MOST_TOKENS)
            self._encoders: dict[int, Any] = {}
            # Exports often lack the files that say these things, so two well-known families go by their names.
            family = name.lower().rpartition("/")[2].split("-")
            self._takes_first_token = _json(folder / _POOLING).get("pooling_mode_cls_token", "bge" in family)
            usual = {"query": "query: ", "passage": "passage: "} if "e5" in family else {}
            self._prompts = usual | {k: v for k, v in (_json(folder / _PROMPTS).get("prompts") or {}).items() if v}
            (vector,) = self.embed(["A short text."])
        except Exception as error:  # neither library has a class of its own for all of them
            raise UsageError(f"{name} cannot be run as an embedding model: {str(error).strip()[:300]}") from None
        with network.open("rb") as stream:
            stream.seek(network.stat().st_size // 2)
            self.identity = f"{name} {len(vector)} {xxhash.xxh3_64_hexdigest(stream.read(2**20))}"

    def embed(
        self, texts: Sequence[str], *, query: bool = False, max_tokens: int | None = None, threads: int = 1
    ) -> np.ndarray:
        """One text at a time: nothing is spent on padding, and a quantised model's result would depend on the batch."""
        tokens, prompts = min(max_tokens or self._tokens, self._tokens), self._prompts
        if tokens not in self._encoders:
            self._tokenizer.truncation, self._tokenizer.padding = Truncation(max_length=tokens), None
            self._encoders[tokens] = self._tokenizer.compile()
        prompt = prompts.get("query", "") if query else prompts.get("passage") or prompts.get("document", "")
        shortened = (text[: tokens * _CHARACTERS_IN_A_TOKEN].encode(errors="replace").decode() for text in texts)
        encoded = [self._encoders[tokens].encode(prompt + text).ids for text in shortened]
        if threads == 1 or len(encoded) < 2:
            vectors = list(map(self._vector, encoded))
        else:
            with ThreadPoolExecutor(threads) as pool:
                vectors = list(pool.map(self._vector, encoded))
        return np.array(vectors, np.float32) if vectors else np.empty((0, 0), np.float32)

    def _vector(self, tokens: Sequence[int]) -> np.ndarray:
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        known["position_ids"] = np.arange(len(tokens))[None]
        vector = self._session.run([self._output], {name: known[name] for name in self._inputs})[0][0]
        if vector.ndim == 2:
            vector = vector[0] if self._takes_first_token else vector.mean(axis=0)
        return vector / max(np.linalg.norm(vector), 1e-12)


def _json(path: Path) -> dict[str, Any]:
    return json.loads(path.read_bytes()) if path.is_file() else {}
