"""TMix + SE in PyTorch and transformers: SDPA, fused AdamW, padding to the longest row."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import transformers
from torch.nn import functional
from transformers.masking_utils import create_bidirectional_mask

from semix_jax.data.examples import Examples
from semix_jax.training.loop import Schedule

_SMOOTHING = 0.1


class Peer:
    """A BERT classifier and its training.

    With `share_layers`, mixtures start from the originals' hidden states, as ours do. Without,
    anchors and partners each run through the lower layers again, as in the published code.
    """

    def __init__(self, encoder: str, examples: Examples, max_length: int, share_layers: bool):
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(encoder)
        self.model = transformers.BertForSequenceClassification.from_pretrained(
            encoder, num_labels=int(examples.labels.max()) + 1, attn_implementation="sdpa"
        ).to(self.device)
        columns = map(list, zip(*examples.texts, strict=True))
        self.encoded = self.tokenizer(*columns, truncation=True, max_length=max_length)
        self.labels = torch.as_tensor(examples.labels, device=self.device).long()
        self.share_layers = share_layers

    def fit(
        self, schedules: Sequence[Schedule], size: int, draws: Iterator[tuple[float, int]]
    ) -> None:
        """Runs both stages, taking each update's share and layer from `draws`."""
        rng = np.random.default_rng(0)
        plain = _batches([np.arange(len(self.labels))], size, rng)
        self._train(schedules[0], (self.plain_loss(rows) for rows in plain))
        sets, partners = self._pair(size)
        mixed = _batches(sets, size, rng)
        self._train(
            schedules[1], (self.mixed_loss(rows, partners[rows], *next(draws)) for rows in mixed)
        )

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

    def _train(self, schedule: Schedule, losses: Iterator[torch.Tensor]) -> None:
        parameters = list(self.model.train().parameters())
        groups = [
            {
                "params": [p for p in parameters if p.ndim > 1],
                "weight_decay": schedule.weight_decay,
            },
            {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
        ]
        optimizer = torch.optim.AdamW(groups, fused=True)
        for update in range(schedule.updates):
            for group in optimizer.param_groups:
                group["lr"] = schedule.rates(update).learning_rate
            with torch.autocast(self.device.type, torch.bfloat16, self.device.type == "cuda"):
                loss = next(losses)
            loss.backward()
            optimizer.step()
            optimizer.zero_grad()
        parameters[-1].cpu()  # Waits for a GPU.

    @torch.no_grad()
    def _pair(self, size: int) -> tuple[list[np.ndarray], np.ndarray]:
        rows, bert = np.arange(len(self.labels)), self.model.eval().bert
        vectors = torch.cat(
            [bert(**self._pad(rows[at : at + size])).pooler_output for at in rows[::size]]
        )
        probs = self.model.classifier(vectors).softmax(-1)
        rivals = probs.scatter(1, self.labels[:, None], 0).amax(-1)
        difficulty = 1 - (probs[rows, self.labels] - rivals)
        easy = difficulty <= difficulty.median()
        units = functional.normalize(vectors)
        cosines = (units @ units.T).masked_fill(easy != easy[:, None], -2).fill_diagonal_(-2)
        is_easy = easy.cpu().numpy()
        return [rows[is_easy], rows[~is_easy]], cosines.argmax(-1).cpu().numpy()

    def _pad(self, rows: np.ndarray) -> dict[str, torch.Tensor]:
        chosen = {name: [values[row] for row in rows] for name, values in self.encoded.items()}
        return dict(self.tokenizer.pad(chosen, return_tensors="pt").to(self.device))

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


def _batches(sets: list[np.ndarray], size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    for members in itertools.cycle(sets):
        order = rng.permutation(members)
        yield from (order[start : start + size] for start in range(0, len(order), size))
