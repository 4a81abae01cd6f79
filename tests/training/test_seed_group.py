import jax
import pytest

from semix_jax.config import get_config
from semix_jax.errors import UsageError
from semix_jax.runtime.devices import data_mesh
from semix_jax.training.seed_group import SeedGroup, choose_group


def choose(devices=4, seeds=5, tokens=700, memory=100, seed_size=lambda group: 20, **options):
    """Returns the rows, the devices in each, and the seeds at once."""
    fields = get_config().mesh
    fields.update(options)
    group = choose_group(jax.devices()[:devices], fields, seeds, tokens, memory, seed_size)
    return *group.mesh.devices.shape, group.size


@pytest.mark.parametrize(
    ("case", "expected"),
    [
        ({"seeds": 4}, (4, 1, 4)),  # Small batches: a seed to each device.
        ({"seeds": 2}, (2, 2, 2)),
        ({"seeds": 1}, (1, 4, 1)),
        ({"tokens": 64_000, "seed_size": lambda group: 80}, (1, 4, 1)),  # A large batch is shared.
        ({"devices": 1, "seeds": 4}, (1, 1, 4)),  # 85% of the memory holds four.
        ({"devices": 1}, (1, 1, 3)),  # Five go as three and two, not four and one.
        ({"devices": 1, "memory": None}, (1, 1, 1)),  # A CPU takes one at a time.
        ({"seeds": 4, "seed_size": lambda group: 160 // group.shards}, (2, 2, 2)),
        ({"seed_size": lambda group: 999}, (1, 4, 1)),  # Nothing fits: the best chance.
        ({"rows": 2, "seeds_at_once": 3}, (2, 2, 4)),
        ({"seeds_at_once": 1}, (1, 4, 1)),
    ],
)
def test_the_mesh_follows_the_sizes(case, expected):
    assert choose(**case) == expected


@pytest.mark.parametrize(("size", "rows"), [(4, 2), (3, 1)])
def test_a_checkpoints_group_keeps_the_rows_that_it_can(size, rows):
    group = SeedGroup(data_mesh(rows=2), 2).resized(size)
    assert (group.size, len(group.mesh.devices)) == (size, rows)


def test_rows_must_divide_the_devices():
    with pytest.raises(UsageError, match="Choose from 1, 2, 4"):
        choose(rows=3)
