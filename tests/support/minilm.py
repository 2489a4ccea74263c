"""The embedding function of docs/recipes.md."""

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
tokenizer = Tokenizer.from_pretrained(MODEL)
tokenizer.truncation, tokenizer.padding = Truncation(max_length=256), None
encode = tokenizer.compile().encode


def embed(texts):
    for text in texts:
        ids = np.array([encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        yield model.run(None, inputs)[0][0].mean(axis=0).tolist()
