"""A model of one layer for the real embedder. It knows a few words, and those of one topic mean the same to it."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

TOPICS = ("heating boiler heizung", "flight plane", "dentist tooth")
WIDTH = 8


def tiny_model(folder):
    (folder / "1_Pooling").mkdir(parents=True)
    (folder / "1_Pooling/config.json").write_text(json.dumps({"pooling_mode_mean_tokens": True}))
    config = {"model_type": "bert", "hidden_act": "gelu", "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps(config | {"num_hidden_layers": 1, "num_attention_heads": 2}))

    vocabulary = {"?": 0} | {word: number for number, word in enumerate(" ".join(TOPICS).split(), 1)}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="?"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing(single="? $A", special_tokens=[("?", 0)])
    tokenizer.save(str(folder / "tokenizer.json"))

    words = np.zeros((len(vocabulary), WIDTH))
    for number, topic in enumerate(TOPICS):
        for word in topic.split():
            words[vocabulary[word], 2 * number : 2 * number + 2] = 1, -1
    weights = {
        "embeddings.word_embeddings.weight": words,
        "embeddings.position_embeddings.weight": np.zeros((128, WIDTH)),
        "embeddings.token_type_embeddings.weight": np.zeros((1, WIDTH)),
    }
    layer = "encoder.layer.0"
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights |= {f"{name}.LayerNorm.weight": np.ones(WIDTH), f"{name}.LayerNorm.bias": np.zeros(WIDTH)}
    attention = [f"attention.{part}" for part in ("self.query", "self.key", "self.value", "output.dense")]
    for name in (*attention, "intermediate.dense", "output.dense"):
        weights |= {f"{layer}.{name}.weight": np.zeros((WIDTH, WIDTH)), f"{layer}.{name}.bias": np.zeros(WIDTH)}
    save_file({name: values.astype(np.float32) for name, values in weights.items()}, folder / "model.safetensors")
    return str(folder)
