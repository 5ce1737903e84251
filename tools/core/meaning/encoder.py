"""The embedder, a program of its own: `encoder.py MODEL`. It keeps nothing, and sees only what comes on stdin.

A request is a line of JSON, and so is its answer. The first line that it writes says that the model is loaded.

- `{"texts": [...]}` gives a vector for each, in hexadecimal.
- `{"query": ..., "limit": ..., "size": ...}`, followed by `size` bytes of vectors, gives the nearest ones' positions.
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from huggingface_hub import hf_hub_download, try_to_load_from_cache
from numpy.typing import NDArray
from safetensors import safe_open
from tokenizers import Tokenizer

Floats = NDArray[np.float32]

# The default model was trained on texts of up to this length.
MOST_TOKENS = 128
# A stored vector is a unit vector times SCALE plus OFFSET, one byte a dimension. So no byte is zero, at which the
# group_concat of an older SQLite ends.
SCALE = 127
OFFSET = 128
# Every query has nearest neighbours. Those below this cosine are left out.
LEAST_SIMILARITY = 0.3
ROWS_AT_ONCE = 512
_WORDS = "embeddings.word_embeddings.weight"


def _file(model: str, name: str) -> str:
    """The hub is asked only for a file that has not been fetched before."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return str(folder / name)
    cached = try_to_load_from_cache(model, name)
    if isinstance(cached, str):
        return cached
    return str(hf_hub_download(model, name))


class Encoder:
    """A BERT model with mean pooling, in the layout of sentence-transformers."""

    def __init__(self, model: str) -> None:
        self._config = json.loads(Path(_file(model, "config.json")).read_bytes())
        pooling = json.loads(Path(_file(model, "1_Pooling/config.json")).read_bytes())
        is_bert = self._config["model_type"] == "bert" and self._config["hidden_act"] == "gelu"
        if not (is_bert and pooling["pooling_mode_mean_tokens"]):
            raise ValueError("Only a BERT model with mean pooling is supported.")
        self._tokenizer = Tokenizer.from_file(_file(model, "tokenizer.json"))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MOST_TOKENS)
        self._tensors: Any = safe_open(_file(model, "model.safetensors"), "numpy")
        # The table of words is most of the file, so its rows are read when they are needed.
        self._words = self._tensors.get_slice(_WORDS)
        names = set(self._tensors.keys()) - {_WORDS}
        self._weights: dict[str, Floats] = {name: self._tensors.get_tensor(name).astype(np.float32) for name in names}

    def encode(self, text: str) -> Floats:
        """A unit vector. Each text is encoded alone, so that none has a bearing on another."""
        tokens = self._tokenizer.encode(text).ids
        states = np.concatenate([self._words[token : token + 1] for token in tokens]).astype(np.float32)
        states += self._weights["embeddings.position_embeddings.weight"][: len(tokens)]
        states += self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised("embeddings.LayerNorm", states)
        for number in range(self._config["num_hidden_layers"]):
            states = self._layer(f"encoder.layer.{number}", states)
        mean = states.mean(axis=0)
        unit: Floats = mean / max(np.linalg.norm(mean), 1e-9)
        return unit

    def _layer(self, name: str, states: Floats) -> Floats:
        attended = self._dense(f"{name}.attention.output.dense", self._attention(f"{name}.attention.self", states))
        states = self._normalised(f"{name}.attention.output.LayerNorm", states + attended)
        inner = _gelu(self._dense(f"{name}.intermediate.dense", states))
        return self._normalised(f"{name}.output.LayerNorm", states + self._dense(f"{name}.output.dense", inner))

    def _attention(self, name: str, states: Floats) -> Floats:
        by_head = len(states), self._config["num_attention_heads"], -1
        query, key, value = (
            self._dense(f"{name}.{part}", states).reshape(by_head).swapaxes(0, 1) for part in ("query", "key", "value")
        )
        scores = query @ key.swapaxes(1, 2) / query.shape[-1] ** 0.5
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        joined: Floats = (shares @ value).swapaxes(0, 1).reshape(states.shape)
        return joined

    def _dense(self, name: str, states: Floats) -> Floats:
        return states @ self._weights[f"{name}.weight"].T + self._weights[f"{name}.bias"]

    def _normalised(self, name: str, states: Floats) -> Floats:
        centred = states - states.mean(axis=-1, keepdims=True)
        spread = np.sqrt(centred.var(axis=-1, keepdims=True) + self._config["layer_norm_eps"])
        scaled: Floats = centred / spread * self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return scaled


def _gelu(values: Floats) -> Floats:
    """In its tanh form, since numpy has no erf. The two differ by less than a stored vector can show."""
    curve: Floats = 0.5 * values * (1 + np.tanh(0.7978846 * values * (1 + 0.044715 * values * values)))
    return curve


def _stored(vector: Floats) -> bytes:
    return np.rint(vector * SCALE + OFFSET).astype(np.uint8).tobytes()


def _nearest(query: Floats, vectors: bytes, limit: int) -> list[int]:
    rows = np.frombuffer(vectors, np.uint8).reshape(-1, len(query))
    blocks = [rows[start : start + ROWS_AT_ONCE] for start in range(0, len(rows), ROWS_AT_ONCE)]
    # Whole numbers add up exactly, so equal vectors keep their order.
    whole = np.rint(query * SCALE)
    products = np.concatenate([block.astype(np.float32) @ whole for block in blocks])
    scores = (products - OFFSET * whole.sum()) / SCALE**2
    best = np.argsort(-scores, kind="stable")[:limit]
    return [int(position) for position in best if scores[position] >= LEAST_SIMILARITY]


def main(model: str) -> None:
    try:
        encoder = Encoder(model)
    except Exception as error:
        print(json.dumps({"error": f"{type(error).__name__}: {error}"}), flush=True)
        return
    print(json.dumps({}), flush=True)
    # The end of stdin says that the bot has gone.
    for line in sys.stdin.buffer:
        request = json.loads(line)
        answer: object
        if "texts" in request:
            answer = [_stored(encoder.encode(text)).hex() for text in request["texts"]]
        else:
            vectors = sys.stdin.buffer.read(request["size"])
            answer = _nearest(encoder.encode(request["query"]), vectors, request["limit"])
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
