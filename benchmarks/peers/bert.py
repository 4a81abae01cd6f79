"""BERT in PyTorch and transformers: SDPA, fused AdamW, padding to each batch's longest row,
evaluation by length, and autocast on a GPU.

python -m benchmarks.peers.bert OUT.json JOB.json [padded | shared]
"""

import collections
import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers
from torch.nn import functional
from transformers.masking_utils import create_bidirectional_mask

from benchmarks.peers.common import DEVICE, batches, clock, pad, report
from semix_jax.runtime.allocator import keep_freed_memory

_SMOOTHING, _PAPERS_LENGTH, _EVALUATION_BATCH = 0.1, 128, 16


class Peer:
    """A classifier and its training.

    Anchors and partners each run through the lower layers again, as in the published code. The
    variant `shared` borrows our short cut, and `padded` pads to 128 as the paper's code does.
    """

    def __init__(self, encoder: str, rows: dict[str, list], variant: str = ""):
        self.model = transformers.BertForSequenceClassification.from_pretrained(
            encoder, num_labels=max(rows["labels"]) + 1, attn_implementation="sdpa"
        ).to(DEVICE)
        self.rows, self.labels = rows, torch.tensor(rows["labels"], device=DEVICE)
        self.step_seconds = 0.0
        self.share_layers, self.length = variant == "shared", _PAPERS_LENGTH * (variant == "padded")

    def fit(self, job: dict[str, Any], draws: Sequence[tuple[float, int]]) -> None:
        """Runs both stages. The second is TMix + SE if there are shares and layers for it."""
        size, rng = job["batch_size"], np.random.default_rng(0)
        losses = map(self.plain_loss, batches([np.arange(len(self.labels))], size, rng))
        self._train(job["rates"][0], job["weight_decay"], losses)
        if draws:
            with _autocast():
                sets, partners = self._pair(size)
            updates = zip(batches(sets, size, rng), draws, strict=False)
            losses = (self.mixed_loss(rows, partners[rows], *draw) for rows, draw in updates)
        self._train(job["rates"][1], job["weight_decay"], losses)

    @torch.inference_mode()
    def evaluate(self, rows: dict[str, list]) -> torch.Tensor:
        self.rows, order = rows, np.argsort([len(ids) for ids in rows["id"]])
        size = _EVALUATION_BATCH * (8 if DEVICE.type == "cuda" else 1)
        with _autocast():
            chunks = (self._pad(order[at : at + size]) for at in range(0, len(order), size))
            return torch.cat([self.model.eval()(**chunk).logits for chunk in chunks]).cpu()

    def plain_loss(self, rows: np.ndarray) -> torch.Tensor:
        return functional.cross_entropy(self.model(**self._pad(rows)).logits, self.labels[rows])

    def mixed_loss(
        self, anchors: np.ndarray, partners: np.ndarray, share: float, layer: int
    ) -> torch.Tensor:
        rows, members = np.unique([anchors, partners], return_inverse=True)
        first, second = members.reshape(2, -1)
        batch = self._pad(rows)
        mask = batch["attention_mask"]

        was_training = self.model.training
        with torch.no_grad():
            prior = self.model.eval()(**batch).logits.float().softmax(-1)
        self.model.train(was_training)
        torch.clear_autocast_cache()  # Some versions would reuse weights cast without gradients.
        one_hot = functional.one_hot(self.labels[rows], prior.shape[1])
        targets = (1 - _SMOOTHING) * one_hot + _SMOOTHING * prior

        lower = self._lower(batch, layer)
        logits = self._upper(lower[first], mask[first], layer)
        own, other = (
            lower[side]
            if self.share_layers
            else self._lower({name: value[side] for name, value in batch.items()}, layer)
            for side in (first, second)
        )
        mixture = share * own + (1 - share) * other * mask[second, :, None]
        mixed_logits = self._upper(mixture, mask[first], layer)
        mixed_targets = share * targets[first] + (1 - share) * targets[second]
        return 0.5 * (
            functional.cross_entropy(logits, targets[first])
            + functional.cross_entropy(mixed_logits, mixed_targets)
        )

    def _train(self, rates: Sequence[float], decay: float, losses: Iterator[torch.Tensor]) -> None:
        parameters = list(self.model.train().parameters())
        groups = [
            {
                "params": [p for p in parameters if p.ndim > 1],
                "weight_decay": decay,
            },
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
        ]
        optimizer, started = torch.optim.AdamW(groups, fused=True), clock()
        for rate in rates:
            for group in optimizer.param_groups:
                group["lr"] = rate
            with _autocast():
                loss = next(losses)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        self.step_seconds += clock() - started

    @torch.no_grad()
    def _pair(self, size: int) -> tuple[list[np.ndarray], np.ndarray]:
        rows, bert = np.arange(len(self.labels)), self.model.eval().bert
        vectors = torch.cat(
            [bert(**self._pad(rows[at : at + size])).pooler_output for at in rows[::size]]
        )
        probs = self.model.classifier(vectors).float().softmax(-1)
        rivals = probs.scatter(1, self.labels[:, None], 0).amax(-1)
        difficulty = 1 - (probs[rows, self.labels] - rivals)
        easy = difficulty <= difficulty.median()
        units = functional.normalize(vectors)
        cosines = (units @ units.T).masked_fill(easy != easy[:, None], -2).fill_diagonal_(-2)
        is_easy = easy.cpu().numpy()
        return [rows[is_easy], rows[~is_easy]], cosines.argmax(-1).cpu().numpy()

    def _pad(self, rows: np.ndarray) -> dict[str, torch.Tensor]:
        ids, segments = ([self.rows[key][row] for row in rows] for key in ("id", "segment"))
        columns = {"input_ids": ids, "token_type_ids": segments}
        columns["attention_mask"] = [[1] * len(text) for text in ids]
        return {name: pad(texts, self.length) for name, texts in columns.items()}

    def _lower(self, batch: dict[str, torch.Tensor], layer: int) -> torch.Tensor:
        hidden = self.model.bert.embeddings(batch["input_ids"], batch["token_type_ids"])
        return self._layers(hidden, batch["attention_mask"], slice(layer))

    def _upper(self, hidden: torch.Tensor, mask: torch.Tensor, layer: int) -> torch.Tensor:
        pooled = self.model.bert.pooler(self._layers(hidden, mask, slice(layer, None)))
        return self.model.classifier(self.model.dropout(pooled))

    def _layers(self, hidden: torch.Tensor, mask: torch.Tensor, span: slice) -> torch.Tensor:
        attends = create_bidirectional_mask(self.model.config, hidden, mask)
        for block in self.model.bert.encoder.layer[span]:
            hidden = block(hidden, attends)
        return hidden


def _autocast() -> torch.autocast:
    return torch.autocast(DEVICE.type, torch.bfloat16, DEVICE.type == "cuda")


def _warm_up() -> None:
    """Imports the model's code, and loads a GPU's kernels, before the clock starts."""
    config = transformers.BertConfig(num_hidden_layers=1, vocab_size=8)
    model = transformers.BertForSequenceClassification(config).to(DEVICE)
    with _autocast():
        model(pad([[1] * 16] * 2)).logits.sum().backward()
    torch.optim.AdamW(model.parameters(), fused=True).step()


def main(out: str, job_file: str, variant: str = "") -> None:
    job, started = json.loads(Path(job_file).read_bytes())["job"], clock()
    _warm_up()
    figures = collections.Counter({"warm_up_seconds": clock() - started})
    for rows, draws in zip(job["samples"], job["draws"], strict=True):
        started = clock()
        peer = Peer(job["encoder"], rows, variant)
        peer.fit(job, draws)
        trained = clock()
        peer.evaluate(job["evaluation"])
        figures.update(seconds=trained - started, eval_seconds=clock() - trained)
        figures.update(step_seconds=peer.step_seconds)
    report(out, **figures)


if __name__ == "__main__":
    keep_freed_memory()
    main(*sys.argv[1:])
