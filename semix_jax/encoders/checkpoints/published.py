"""What is known of some published models beyond what their files say."""

from semix_jax.encoders.checkpoints.sentence_transformers import EmbeddingConfig
from semix_jax.encoders.readouts.readout import Readout

COMMITS = {
    "FacebookAI/roberta-base": "e2da8e2f811d1448a5b465c236feacd80ffbac7b",
    "FacebookAI/roberta-large-mnli": "2a8f12d27941090092df78e4ba6f0928eb5eac98",
    "FacebookAI/xlm-roberta-base": "e73636d4f797dec63c3081bb6ed5c7b0bb3f2089",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "cross-encoder/nli-MiniLM2-L6-H768": "b95119ce93d3e065de6214e38cd4a97b0f2f2c6d",
    "google-bert/bert-base-multilingual-cased": "3f076fdb1ab68d5b2880cb87a0886f315b8146f8",
    "google-bert/bert-base-uncased": "86b5e0934494bd15c9632b12f734a8a67f723594",
    "intfloat/e5-base-v2": "f52bf8ec8c7124536f0efb74aca902b2995e5bcd",
    "intfloat/e5-large-v2": "f169b11e22de13617baa190a028a32f3493550b6",
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "joeddav/xlm-roberta-large-xnli": "b227ee8435ceadfa86dc1368a34254e2838bf242",
    "sentence-transformers/all-mpnet-base-v2": "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": (
        "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
    ),
    "sentence-transformers/paraphrase-multilingual-mpnet-base-v2": (
        "4328cf26390c98c5e3c738b4460a05b95f4911f5"
    ),
}
"""The commit that a name without `@REVISION` stands for, so that results do not drift."""

_MEAN = Readout(("mean",), pooler=False)
_NORMALIZED_MEAN = Readout(("mean",), pooler=False, normalized=True)
_E5 = EmbeddingConfig(
    _NORMALIZED_MEAN, 512, prompt="query: "
)  # Only its model card gives the prompt.

SETTINGS = {
    "45b0a2ed43b847ee": _E5,  # e5-small
    "a23d3e8a7304601c": _E5,  # e5-base
    "e1daf91f1ac804eb": _E5,  # e5-large
    "9b910097f64790b7": _E5,  # e5-small-v2
    "fdf1b5bc697713e9": _E5,  # e5-base-v2
    "976a831f1c565fa9": _E5,  # e5-large-v2
    "2f64b94d2555b8ab": EmbeddingConfig(_NORMALIZED_MEAN, 384),  # all-mpnet-base-v2
    "3c005289a4f9546a": EmbeddingConfig(_MEAN, 128),  # paraphrase-multilingual-MiniLM-L12-v2
    "84e76549ea551344": EmbeddingConfig(_MEAN, 128),  # paraphrase-multilingual-mpnet-base-v2
}
"""Sentence embedding models by `Checkpoint.fingerprint`. A folder's own settings come first."""
