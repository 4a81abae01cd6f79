"""SetFit and full fine-tuning in PyTorch, as `benchmarks.fewshot` scores them.

Each takes labelled rows and new texts, and returns the texts' probabilities. Both multiply in
bfloat16 where the processor can, which is the quickest way to run them.
"""

import itertools
import math
import tempfile
from collections.abc import Sequence

import datasets
import numpy as np
import setfit
import torch
import transformers

from benchmarks.peers.common import batches
from semix_jax.data.examples import Examples
from semix_jax.data.labels import Text

_MOST_STEPS = 300
_RATE, _BATCH_SIZE, _EPOCHS, _ROWS_SEEN = 1e-4, 16, (4, 20), 3000
_MAX_TOKENS = 256


def contrastive(train: Examples, texts: Sequence[Text], encoder: str) -> np.ndarray:
    """SetFit with its defaults, for at most 300 steps."""
    is_multi_label = train.target.is_multi_label
    labels = train.targets.astype(int) if is_multi_label else train.strata
    strategy = "one-vs-rest" if is_multi_label else None
    model = setfit.SetFitModel.from_pretrained(encoder, multi_target_strategy=strategy)
    with tempfile.TemporaryDirectory() as scratch:
        options = setfit.TrainingArguments(scratch, save_strategy="no", report_to="none")
        # An epoch has each pair of unlike rows, and as many pairs of like ones.
        pairs = (~(train.targets @ train.targets.T)).sum()
        if math.ceil(pairs / options.embedding_batch_size) > _MOST_STEPS:
            options.max_steps = _MOST_STEPS
        data = datasets.Dataset.from_dict({"text": _joined(train.texts), "label": labels.tolist()})
        model.model_body.forward = _half_precision()(model.model_body.forward)
        setfit.Trainer(model, options, data).train()
    return model.predict_proba(_joined(texts), as_numpy=True)


def finetuned(train: Examples, texts: Sequence[Text], encoder: str) -> np.ndarray:
    """Trains every weight under a new head: four epochs, or up to twenty on fewer rows."""
    torch.manual_seed(0)
    body = transformers.AutoModel.from_pretrained(encoder).train()
    tokenizer = transformers.AutoTokenizer.from_pretrained(encoder, model_max_length=_MAX_TOKENS)
    head = torch.nn.Linear(body.config.hidden_size, train.targets.shape[1])
    epochs = int(np.clip(math.ceil(_ROWS_SEEN / len(train)), *_EPOCHS))
    updates = epochs * math.ceil(len(train) / _BATCH_SIZE)
    optimizer = torch.optim.AdamW([*body.parameters(), *head.parameters()], _RATE, fused=True)
    schedule = transformers.get_linear_schedule_with_warmup(optimizer, updates // 10, updates)

    def logits(some: Sequence[Text]) -> torch.Tensor:
        inputs = tokenizer(_joined(some), padding=True, truncation=True, return_tensors="pt")
        with _half_precision():
            states = body(**inputs).last_hidden_state
        mask = inputs["attention_mask"][..., None]
        return head((states * mask).sum(1) / mask.sum(1))

    order = batches([np.arange(len(train))], _BATCH_SIZE, np.random.default_rng(0))
    for rows in itertools.islice(order, updates):
        scores = logits([train.texts[row] for row in rows])
        torch.nn.functional.cross_entropy(scores, torch.tensor(train.strata[rows])).backward()
        torch.nn.utils.clip_grad_norm_(body.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    body.eval()
    with torch.no_grad():
        some = (texts[at : at + _BATCH_SIZE] for at in range(0, len(texts), _BATCH_SIZE))
        return torch.cat(list(map(logits, some))).softmax(1).numpy()


def _half_precision() -> torch.autocast:
    return torch.autocast("cpu", torch.bfloat16, torch.ops.mkldnn._is_mkldnn_bf16_supported())


def _joined(texts: Sequence[Text]) -> list[str]:
    """These read one text, so a pair is joined."""
    return [" ".join(text) for text in texts]
