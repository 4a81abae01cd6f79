"""For each `model_type`, how its config and its tensors' names map to our transformer."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any

from semix_jax.encoders.layers.blocks import Spec
from semix_jax.encoders.layers.modern import ModernBlock, ModernSpec
from semix_jax.errors import UsageError


@dataclasses.dataclass(frozen=True)
class Family:
    """How to read one `model_type`.

    Attributes:
        spec: turns a transformers config into a `Spec`, which also names the block's class.
        prefix: what precedes the encoder's tensors in a checkpoint with a head.
        modules: the checkpoint's name for each of our modules outside the blocks. A module that
            only one block has, such as a final norm, may be named here too.
        blocks: its name for the list of blocks.
        block: its name, within a block, for each of a block's modules.
        masked_lm: its full name for each module of our masked-language-model head.
    """

    spec: Callable[[Any], Spec]
    prefix: str
    modules: Mapping[str, str]
    blocks: str
    block: Mapping[str, str]
    masked_lm: Mapping[str, str]


HEADS = (
    "classifier.",
    "cls.",
    "decoder.",
    "head.",
    "lm_head.",
    "pre_classifier.",
    "qa_outputs.",
    "vocab_layer_norm.",
    "vocab_projector.",
    "vocab_transform.",
)
"""The prefixes of task heads, which the encoder does not load."""

BUFFERS = ("embeddings.position_ids", "embeddings.token_type_ids")
"""Index buffers that older versions of transformers saved."""


def _common_spec(config: Any, **options: Any) -> Spec:
    return Spec(
        vocabulary=config.vocab_size,
        width=config.hidden_size,
        depth=config.num_hidden_layers,
        heads=config.num_attention_heads,
        mlp_width=config.intermediate_size,
        positions=config.max_position_embeddings,
        activation=config.hidden_act,
        dropout=config.hidden_dropout_prob,
        attention_dropout=config.attention_probs_dropout_prob,
        epsilon=config.layer_norm_eps,
        **options,
    )


def _distilbert_spec(config: Any) -> Spec:
    return Spec(
        vocabulary=config.vocab_size,
        width=config.dim,
        depth=config.n_layers,
        heads=config.n_heads,
        mlp_width=config.hidden_dim,
        positions=config.max_position_embeddings,
        activation=config.activation,
        dropout=config.dropout,
        attention_dropout=config.attention_dropout,
    )


def _modernbert_spec(config: Any) -> Spec:
    rotary = [config.rope_parameters[kind] for kind in config.layer_types]
    if scaled := {each["rope_type"] for each in rotary} - {"default"}:
        raise UsageError(
            f"Rotary positions of type {min(scaled)} are not supported. Choose another ModernBERT."
        )
    reach = config.local_attention // 2
    return ModernSpec(
        vocabulary=config.vocab_size,
        width=config.hidden_size,
        depth=config.num_hidden_layers,
        heads=config.num_attention_heads,
        mlp_width=config.intermediate_size,
        positions=config.max_position_embeddings,
        activation=config.hidden_activation,
        dropout=config.mlp_dropout,
        attention_dropout=config.attention_dropout,
        epsilon=config.norm_eps,
        position_embeddings=False,
        norm_bias=config.norm_bias,
        head_bias=config.classifier_bias,
        head_activation=config.classifier_activation,
        block=ModernBlock,
        windows=tuple(None if kind == "full_attention" else reach for kind in config.layer_types),
        rotary_bases=tuple(each["rope_theta"] for each in rotary),
        attention_bias=config.attention_bias,
        mlp_bias=config.mlp_bias,
    )


_BERT = Family(
    spec=lambda config: _common_spec(config, segments=config.type_vocab_size),
    prefix="bert.",
    modules={
        "word_table": "embeddings.word_embeddings",
        "position_table": "embeddings.position_embeddings",
        "segment_table": "embeddings.token_type_embeddings",
        "relative_table": "encoder.relative_attention_bias",
        "embedding_norm": "embeddings.LayerNorm",
        "pooler": "pooler.dense",
    },
    blocks="encoder.layer",
    block={
        "query": "attention.self.query",
        "key": "attention.self.key",
        "value": "attention.self.value",
        "output": "attention.output.dense",
        "attention_norm": "attention.output.LayerNorm",
        "up": "intermediate.dense",
        "down": "output.dense",
        "mlp_norm": "output.LayerNorm",
    },
    masked_lm={
        "transform": "cls.predictions.transform.dense",
        "norm": "cls.predictions.transform.LayerNorm",
        "output": "cls.predictions",
    },
)
_ROBERTA = dataclasses.replace(
    _BERT,
    spec=lambda config: _common_spec(
        config, segments=config.type_vocab_size, first_position=config.pad_token_id + 1
    ),
    prefix="roberta.",
    masked_lm={"transform": "lm_head.dense", "norm": "lm_head.layer_norm", "output": "lm_head"},
)
_MPNET = dataclasses.replace(
    _ROBERTA,
    spec=lambda config: _common_spec(
        config, first_position=2, relative_buckets=config.relative_attention_num_buckets
    ),
    prefix="mpnet.",
    block={
        **_BERT.block,
        "query": "attention.attn.q",
        "key": "attention.attn.k",
        "value": "attention.attn.v",
        "output": "attention.attn.o",
        "attention_norm": "attention.LayerNorm",
    },
)
_DISTILBERT = Family(
    spec=_distilbert_spec,
    prefix="distilbert.",
    modules=_BERT.modules,
    blocks="transformer.layer",
    block={
        "query": "attention.q_lin",
        "key": "attention.k_lin",
        "value": "attention.v_lin",
        "output": "attention.out_lin",
        "attention_norm": "sa_layer_norm",
        "up": "ffn.lin1",
        "down": "ffn.lin2",
        "mlp_norm": "output_layer_norm",
    },
    masked_lm={
        "transform": "vocab_transform",
        "norm": "vocab_layer_norm",
        "output": "vocab_projector",
    },
)
_MODERNBERT = Family(
    spec=_modernbert_spec,
    prefix="model.",
    modules={
        "word_table": "embeddings.tok_embeddings",
        "embedding_norm": "embeddings.norm",
        "final_norm": "final_norm",
        "pooler": _BERT.modules["pooler"],
    },
    blocks="layers",
    block={
        "attention_norm": "attn_norm",
        "query_key_value": "attn.Wqkv",
        "output": "attn.Wo",
        "mlp_norm": "mlp_norm",
        "up": "mlp.Wi",
        "down": "mlp.Wo",
    },
    masked_lm={"transform": "head.dense", "norm": "head.norm", "output": "decoder"},
)

FAMILIES = {
    "bert": _BERT,
    "distilbert": _DISTILBERT,
    "modernbert": _MODERNBERT,
    "mpnet": _MPNET,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
}
