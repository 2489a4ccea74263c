import shutil
import sys

import numpy as np
import pytest

from crawlround.config.model import Settings
from crawlround.errors import UsageError
from crawlround.meaning.model import load_model
from crawlround.meaning.onnx import download

MINILM = "Xenova/all-MiniLM-L6-v2"
TEXTS = ["The night train leaves from platform two.", "Knead the dough, and let it rise. " * 500, "", "\ud800"]


def model_of(name, folder):
    return load_model(Settings(seeds=[], embedding={"model": name}, folder=str(folder)))


def test_a_model_by_name_or_from_a_folder(tmp_path):
    model = model_of(MINILM, tmp_path)
    vectors = model.embed(TEXTS, threads=2)
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
    assert (model.embed(["railways", "baking bread"], query=True) @ vectors.T).argmax(axis=1).tolist() == [0, 1]
    assert not np.allclose(model.embed(TEXTS[:1], max_tokens=4), vectors[:1])
    shutil.copytree(download(MINILM), tmp_path / "models" / "mini")
    assert np.array_equal(model_of("models/mini", tmp_path).embed(TEXTS[:1]), vectors[:1])


def test_a_function_is_a_model(tmp_path):
    vectors = model_of("tests.support.sinks.embed_longer", tmp_path).embed(["text"] * 70)
    assert vectors.shape == (70, 6) and np.allclose(np.linalg.norm(vectors, axis=1), 1)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("./nowhere", "there is no folder"),
        ("nowhere.embed", "there is no module nowhere"),
        ("math.pi", "cannot be called"),
        ("empty", "must hold tokenizer.json"),
        ("broken", "cannot be run as an embedding model"),
    ],
)
def test_a_missing_model_is_explained(tmp_path, name, message):
    for folder in ("empty", "broken"):
        (tmp_path / folder).mkdir()
    for file in ("model.onnx", "tokenizer.json"):
        (tmp_path / "broken" / file).write_text("not that")
    with pytest.raises(UsageError, match=f"^embedding.model: .*{message}"):
        model_of(name, tmp_path)


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(UsageError, match=r'pip install "\.\[embedding\]"'):
        model_of(MINILM, tmp_path)
