"""Config in, components out. No other module turns a method's name into behaviour."""

import dataclasses
import functools
import inspect
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from flax import nnx
from jax.sharding import Mesh
from ml_collections import ConfigDict

from semix_jax.augment.backtranslation import BackTranslation
from semix_jax.augment.base import Augmenter, NoAugmenting
from semix_jax.augment.cbert import CBERT, MAX_TOKENS
from semix_jax.augment.eda import EDA
from semix_jax.augment.wordnet import WordNet
from semix_jax.config import own_code
from semix_jax.config.validation import OF_THE_METHOD, bearing_on_results, flatten
from semix_jax.data.examples import Examples, distinct_sentences
from semix_jax.data.syntax import parser, trees
from semix_jax.encoders.backbones import WORD_ENCODERS, matmul_dtype
from semix_jax.encoders.base import Backbone, Model
from semix_jax.encoders.checkpoints import pretrained
from semix_jax.encoders.transformers import masked_lm
from semix_jax.errors import UsageError, first_line, suggest
from semix_jax.mixers import MIXERS
from semix_jax.mixers.base import Mixer, NoMixing, Setting
from semix_jax.pairing import aum, dmix
from semix_jax.pairing.base import Beta, Constant, Pairer, Shares
from semix_jax.pairing.self_evolution import NearestTokenIds, SelfEvolution
from semix_jax.pairing.shuffled import Shuffled
from semix_jax.runtime.devices import local_part
from semix_jax.runtime.paths import user_path
from semix_jax.training.loop import Schedule
from semix_jax.training.objective import SMOOTHERS, FixedShares, LearntShares, Objective
from semix_jax.training.stage import Method, Stage

_log = logging.getLogger(__name__)
_UNUSED_SHARES = Beta(1.0, folded=False)  # For a pairer whose mixer takes no share from it.
_STAGE_2_ONLY = ("method", "measure_every", "stage2.", *OF_THE_METHOD)


class Pairing(NamedTuple):
    """A method's suffix: its pairer, and what it changes in the mixer's recipe."""

    build: Callable[[Shares, ConfigDict], Pairer]
    shares: Beta | None = None
    loss_weights: tuple[float, float] | None = None
    layers: tuple[int, ...] = (7, 9, 12)
    smoother: str = "none"
    share_scales: type[FixedShares] = FixedShares


PAIRINGS = {
    "": Pairing(lambda shares, config: Shuffled(shares)),
    "se": Pairing(
        lambda shares, config: SelfEvolution(shares, config.order, config.curriculum, config.split),
        smoother="instance",
    ),
    "se_code": Pairing(lambda shares, config: NearestTokenIds(shares), smoother="entropy"),
    "aum": Pairing(
        lambda shares, config: aum.AreaUnderMargin(shares), aum.SHARES, aum.LOSS_WEIGHTS
    ),
    "dmix": Pairing(
        lambda shares, config: dmix.distance_pairs,
        loss_weights=dmix.LOSS_WEIGHTS,
        layers=dmix.LAYERS,
        share_scales=LearntShares,
    ),
}

AUGMENTERS: dict[str, Callable[[ConfigDict, Mesh], Augmenter]] = {
    "none": lambda config, mesh: NoAugmenting(),
    "eda": lambda config, mesh: EDA(WordNet(config.eda.wordnet), config.eda.copies),
    "backtranslation": lambda config, mesh: BackTranslation(**config.backtranslation),
    "cbert": lambda config, mesh: CBERT(
        _cbert_model(config), config.cbert.epochs, matmul_dtype(config, mesh), local_part(mesh)
    ),
}


@dataclasses.dataclass(frozen=True)
class Recipe:
    backbone: Backbone
    classes: int
    head_dropout: float
    augmenter: Augmenter
    stages: tuple[Stage, Stage]

    def new_model(self, seed: int) -> Model:
        rngs = nnx.Rngs(seed)
        return Model(self.backbone.build(rngs), self.classes, self.head_dropout, rngs)


def split_method(method: str) -> tuple[str, str]:
    """Returns a method's base and suffix, or refuses it."""
    base, plus, suffix = method.partition("+")
    if own_code.is_own(base):
        _own_class(base)
    elif base not in (bases := [*AUGMENTERS, *MIXERS]):
        raise UsageError(f"There is no method {base!r}. {suggest(base, bases)}")
    if own_code.is_own(suffix):
        own_code.load(suffix)
    elif plus and suffix not in (suffixes := [name for name in PAIRINGS if name]):
        raise UsageError(f"There is no suffix {suffix!r} in {method}. {suggest(suffix, suffixes)}")
    if suffix and not _mixes(base):
        raise UsageError(
            f"{method} makes no sense: +{suffix} chooses partners, and {base} mixes nothing. "
            f"Use {base} alone, or one of {', '.join(MIXERS)}."
        )
    return base, suffix


def first_stage_fields(config: ConfigDict) -> dict[str, Any]:
    """Returns the fields that stage 1 depends on."""
    fields = flatten(config.to_dict())
    own = {name: value for name, value in fields.items() if not name.startswith(_STAGE_2_ONLY)}
    # A word encoder's head is regularised in both stages, unless the method mixes.
    base, _ = split_method(config.method)
    return own | {"mixes": config.encoder in WORD_ENCODERS and _mixes(base)}


def build(
    config: ConfigDict, backbone: Backbone, trained_on: Sequence[Examples], mesh: Mesh
) -> Recipe:
    """Builds every component, so that whatever is missing is reported before training."""
    # Guo et al. regularise their baselines, and leave that job to mixup where there is mixup.
    dropout, l2 = backbone.dropout, 0.0
    if config.encoder in WORD_ENCODERS:
        dropout, l2 = (0.0, 0.0) if _mixes(split_method(config.method)[0]) else (dropout, 0.2)
    dropout = dropout if config.head.dropout is None else config.head.dropout
    l2 = l2 if config.head.l2 is None else config.head.l2

    def stage(number: int, method: Method) -> Stage:
        schedule = functools.partial(_schedule, config, config[f"stage{number}"], sets=number)
        return Stage(f"stage {number}", method, schedule, config.batch_size, l2)

    plain = Method(Shuffled(_UNUSED_SHARES), Objective(NoMixing(), SMOOTHERS["none"]))
    stages = stage(1, plain), stage(2, method(config, backbone, trained_on))
    _warn_of_idle_fields(config, *stages, len(trained_on[0]))
    classes = len(trained_on[0].target.classes)
    return Recipe(backbone, classes, dropout, augmenter(config, mesh), stages)


def augmenter(config: ConfigDict, mesh: Mesh) -> Augmenter:
    base, _ = split_method(config.method)
    if _mixes(base) or not own_code.is_own(base):
        return AUGMENTERS["none" if _mixes(base) else base](config, mesh)
    own = _built(base, _own_class(base).from_config, config)
    own.identity = repr(bearing_on_results(config))  # Its code, and any field that it may read.
    return own


def method(config: ConfigDict, backbone: Backbone, trained_on: Sequence[Examples]) -> Method:
    """Builds the pairer, mixer and smoother."""
    pairing = _pairing(split_method(config.method)[1])
    setting = Setting(
        depth=backbone.depth,
        layers=config.mix.layers or pairing.layers,
        tokenizer=backbone.tokenizer,
        has_pairs=trained_on[0].has_pairs,
        parses=functools.partial(_parses, config.treemix, trained_on),
    )
    mixer = _mixer(config, setting)
    shares = _shares(pairing.shares or mixer.shares or _UNUSED_SHARES, config.mix)
    smoother = SMOOTHERS[pairing.smoother if config.smoother == "auto" else config.smoother]
    objective = Objective(mixer, smoother)
    return Method(pairing.build(shares, config), objective, config.alpha, pairing.share_scales)


def _shares(usual: Beta, options: ConfigDict) -> Shares:
    if options.weight is not None:
        return Constant(options.weight)
    per_pair = usual.per_pair if options.draw == "auto" else options.draw == "per_pair"
    return Beta(options.concentration or usual.concentration, usual.folded, per_pair)


def _mixes(base: str) -> bool:
    return issubclass(_own_class(base), Mixer) if own_code.is_own(base) else base in MIXERS


def _own_class(name: str) -> Any:
    if not (inspect.isclass(own := own_code.load(name)) and issubclass(own, Mixer | Augmenter)):
        raise UsageError(
            f"{name} is no mixer or augmenter. Subclass semix_jax.methods.Mixer or Augmenter, "
            f"or name a pairer after a mixer, as in tmix+{name}."
        )
    return own


def _built(name: str, build: Callable[..., Any], *arguments: Any) -> Any:
    try:
        return build(*arguments)
    except Exception as error:  # It is the user's own code.
        raise UsageError(
            f"Cannot build {name} ({type(error).__name__}: {first_line(error)}). "
            "See docs/own-methods.md."
        ) from error


def _pairing(suffix: str) -> Pairing:
    if own_code.is_own(suffix):
        return Pairing(functools.partial(_built, suffix, own_code.load(suffix)))
    return PAIRINGS[suffix]


def _mixer(config: ConfigDict, setting: Setting) -> Mixer:
    base, suffix = split_method(config.method)
    if not _mixes(base):
        return NoMixing()
    if own_code.is_own(base):
        mixer = _built(base, _own_class(base).from_config, config)
    else:
        mixer = MIXERS[base](setting)
    if suffix == "dmix" and mixer.shares is None:
        raise UsageError(
            f"{base}+dmix makes no sense: DMix learns the share, and {base} takes it from the "
            f"span that it swaps. Use {base}+se, {base}+aum or tmix+dmix."
        )
    weights = _pairing(suffix).loss_weights or mixer.loss_weights
    if suffix == "se" and not weights[0]:
        weights = Mixer.loss_weights  # SE trains on the originals too.
    return dataclasses.replace(mixer, loss_weights=weights)


def _warn_of_idle_fields(config: ConfigDict, first: Stage, second: Stage, examples: int) -> None:
    """These are no errors, so that one config can serve a comparison of methods."""
    (base, suffix), mixer = split_method(config.method), second.method.objective.mixer
    if suffix not in ("", "se_code") and not first.schedule(examples).updates:
        _log.warning("Stage 1 has no updates, so +%s pairs by an untrained model.", suffix)
    draws_shares = _mixes(base) and mixer.shares is not None and suffix != "dmix"
    idle = {
        "order": config.order != "easy_to_hard" and suffix != "se",
        "split": config.split != "overall" and suffix != "se",
        "mix.layers": config.mix.layers is not None and base != "tmix",
        "mix.concentration": config.mix.concentration is not None and not draws_shares,
        "mix.draw": config.mix.draw == "per_pair" and not draws_shares,
        "mix.weight": config.mix.weight is not None and not draws_shares,
    }
    if any(idle.values()) and not own_code.is_own(config.method):
        _log.warning("%s ignores %s.", config.method, ", ".join(k for k in idle if idle[k]))


def _schedule(config: ConfigDict, stage: ConfigDict, examples: int, *, sets: int) -> Schedule:
    """Counts an epoch as the batches of `sets` equal parts of the original examples.

    SE's batches stay within two sets. Counting stage 2 that way for every method gives them
    all the same number of updates. For equal passes, SE gets more to make up for short batches.
    """
    sizes = [(examples + part) // sets for part in range(sets)]
    per_epoch = sum(-(-size // config.batch_size) for size in sizes)
    updates = stage.epochs * per_epoch if stage.updates is None else stage.updates
    if config.budget == "equal_passes" and split_method(config.method)[1] == "se":
        updates = round(updates * per_epoch / math.ceil(examples / config.batch_size))
    return Schedule(updates, stage.learning_rate, config.weight_decay, stage.warmup, stage.decays)


def _cbert_model(config: ConfigDict) -> str:
    if config.cbert.model:
        return config.cbert.model
    if config.encoder not in WORD_ENCODERS and masked_lm.has_head(
        pretrained.load(config.encoder, MAX_TOKENS)
    ):
        return config.encoder
    _log.info("%s cannot fill in masks, so cbert uses bert-base-uncased.", config.encoder)
    return "google-bert/bert-base-uncased"


def _parses(options: ConfigDict, trained_on: Sequence[Examples]) -> Mapping[str, trees.Parse]:
    if options.trees:
        return trees.read_trees(user_path(options.trees), distinct_sentences(trained_on))
    return parser.parse(options.parser, distinct_sentences(trained_on))
