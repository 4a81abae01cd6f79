"""How many seeds train at once, and how many devices share each one's batches."""

import math
from collections.abc import Callable, Sequence

import jax
from ml_collections import ConfigDict

from semix_jax.errors import UsageError
from semix_jax.runtime.devices import SEED, data_mesh
from semix_jax.training.team import Team

# Updating the weights and adding up their gradients take about as long as this many tokens do.
_TOKENS_OF_OVERHEAD = 2048
_USABLE_MEMORY = 0.85  # Evaluation needs some, and some is lost between blocks.


def choose_team(
    devices: Sequence[jax.Device],
    options: ConfigDict,
    seeds: int,
    tokens: float,
    memory: float | None,
    bytes_a_seed: Callable[[Team], int],
) -> Team:
    """Spreads seeds over the devices when batches are small, and shares batches when not.

    Args:
        devices: of all hosts.
        options: `config.mesh`. What it sets is followed.
        seeds: how many there are to train.
        tokens: in one batch.
        memory: the bytes of one device; None on CPU, where a device gains nothing by more seeds.
        bytes_a_seed: what one seed takes on each device of a row.
    """
    choices = [rows for rows in range(1, len(devices) + 1) if len(devices) % rows == 0]
    if options.rows and options.rows not in choices:
        raise UsageError(
            f"mesh.rows is {options.rows}, which does not divide the {len(devices)} devices. "
            f"Choose from {', '.join(map(str, choices))}."
        )
    most = min(options.seeds_at_once or seeds, seeds)

    def duration(rows: int) -> float:
        rounds = math.ceil(seeds / min(rows, most))
        return rounds * (tokens * rows / len(devices) + _TOKENS_OF_OVERHEAD)

    def room(rows: int) -> int:
        """The seeds that fit in a row."""
        if options.seeds_at_once or most == 1:
            return math.ceil(most / rows)
        if memory is None:
            return 1
        alone = Team(data_mesh(devices[: len(devices) // rows]), 1, options.shard_state)
        return int(_USABLE_MEMORY * memory // bytes_a_seed(alone))

    candidates = [options.rows] if options.rows else sorted(choices, key=duration)
    fitting = ((rows, depth) for rows in candidates if (depth := room(rows)))
    rows, depth = next(fitting, (min(candidates), 1))
    teams = math.ceil(seeds / (rows * depth))  # They are made equal, to share executables.
    size = rows * math.ceil(seeds / teams / rows)
    return Team(data_mesh(devices, rows), size, options.shard_state)


def resized(team: Team, size: int) -> Team:
    """Fits a checkpoint's team to the devices of another."""
    rows = math.gcd(team.mesh.shape[SEED], size)
    return Team(data_mesh(list(team.mesh.devices.flat), rows), size, team.shards_state)
