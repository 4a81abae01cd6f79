import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from semix_jax import Classifier
from semix_jax.config import files as config_files
from semix_jax.data import sampling
from semix_jax.errors import UsageError
from semix_jax.experiment import runner
from semix_jax.studies import grid, lines, report, sweep
from semix_jax.training.stage import Stage
from tests.support import tiny
from tests.support.processes import probabilities

SMALL = {"data.shots": "2", "data.eval_limit": "12", "max_length": "8", "stage2.updates": "2"}


def cells(folder, *grids, **overrides):
    (folder / "mine.py").write_text(f"def get_sweep(): return {list(grids)!r}")
    return grid.cells(folder / "mine.py", overrides)


def test_lists_are_axes_and_overrides_replace_them(tmp_path):
    first = {
        "config": ["rte", "cb"],
        "alpha": [0.1, 0.3],
        "mix.layers": (7, 9),
        "batch_size": [1, 2],
    }
    again = {"config": "rte", "mix.layers": (7, 9)}  # The default alpha is 0.1.
    found = cells(tmp_path, first, again, batch_size="8", seeds="3", **{"data.dir": "5"})
    assert [cell.settings for cell in found] == [
        {"task": task, "alpha": alpha, "batch_size": 8, "mix.layers": (7, 9)}
        | {"curriculum": "per_stage"}
        for task in ("rte", "cb")
        for alpha in (0.1, 0.3)
    ]
    assert (found[0].config.seeds, found[0].config.data.dir) == ((3,), "5")
    assert found[0].first_stage == found[1].first_stage != found[2].first_stage


def test_a_switch_is_typed_as_for_an_experiment(tmp_path):
    (cell,) = cells(tmp_path, {"config": "guo_trec"}, **{"words.frozen": "true"})
    assert cell.config.words.frozen is True


def test_an_augmenters_settings_do_not_part_it_from_the_others_stage_1(tmp_path):
    plain, copying = cells(
        tmp_path, {"config": "rte"}, {"config": "rte", "method": "cbert", "cbert.epochs": 3}
    )
    assert plain.first_stage == copying.first_stage


def test_a_word_encoder_shares_stage_1_only_among_mixers(tmp_path):
    found = cells(tmp_path, {"config": "guo_trec", "method": ["none", "wordmixup", "senmixup"]})
    assert found[0].first_stage != found[1].first_stage == found[2].first_stage


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"alfa": 1}, "Did you mean alpha"),
        ({"alpha": [0.1, 2]}, "from 0 to 1"),
        ({"alpha": "much"}, "cannot be 'much'"),
        ({"alpha": []}, "has 0 cells"),
        ({"method": ["none", "tmux"]}, "Did you mean tmix"),
        ({"seeds": [(0,), (1,)]}, "differ only in seeds"),
        ({"seeds": [0, 1]}, "seeds"),
        ({"data.dir": ["a", "b"]}, "differ only in data.dir"),
        ({3: 1}, "no config field"),
        ({"paper": "zheng_tabel1"}, "Did you mean zheng_table1"),
        ({"preset": "fats"}, "Did you mean fast"),
        ({"preset": "fast", "surface": 3}, "their own grid"),
        ({"surface": 4}, "odd number"),
        ({"surface": 3.0}, "odd number"),
        ({"transfer": ("sst3",)}, "no config 'sst3'"),
        ({"transfer": ["cb"]}, "a tuple of configs"),
        ({"config": "guo_mr", "surface": 3}, "one model a seed"),
        ({"batch_size": list(range(200)), "max_length": list(range(200))}, "40,000 cells"),
    ],
)
def test_mistakes_are_found_before_anything_runs(tmp_path, fields, message):
    with pytest.raises(UsageError, match=message):
        cells(tmp_path, {"config": "rte"} | fields)


def test_it_refuses_a_slice_of_several_hosts(tmp_path, monkeypatch):
    monkeypatch.setattr("jax.process_count", lambda: 2)
    with pytest.raises(UsageError, match="a machine of one host"):
        sweep.run(cells(tmp_path, {"config": "demo"}), tmp_path, tmp_path)


def test_each_committed_line_is_of_a_cell_of_its_committed_sweep():
    results = Path(__file__).parents[2] / "results"
    planned = {
        (cell.sweep, cell.name, seed)
        for path in results.glob("sweeps/*.py")
        for cell in grid.cells(path, {})
        for seed in cell.config.seeds
    }
    ran = {(line["sweep"], line["cell"], line["seed"]) for line in lines.read(results)}
    assert ran and ran <= planned


def test_a_cell_keeps_its_name_of_release_0_1_only_if_it_keeps_its_results(tmp_path):
    short = {"config": "guo_trec", "stage2.updates": 3000, "method": ["none", "wordmixup"]}
    plain, earlier, today = cells(tmp_path, short | {"mix.draw": ["per_batch", "auto"]})[:3]
    stored = lines.read(Path(__file__).parents[2] / "results")
    names = {line["cell"] for line in stored if line["sweep"] == "guo_trec_cnn"}
    assert {plain.name, earlier.name} < names and today.name not in names


@pytest.mark.parametrize(
    ("method", "settings", "added"),
    [
        ("tmix+se", {}, {"curriculum": "per_epoch"}),
        ("tmix+se", {"curriculum": "per_stage"}, {}),
        ("tmix+se", {"order": "random"}, {}),
        ("wordmixup", {}, {"mix.draw": "per_batch"}),
        ("tmix", {}, {}),
    ],
)
def test_a_line_is_read_with_the_defaults_that_it_was_made_with(tmp_path, method, settings, added):
    line = tiny.read_lines(Path(__file__).parents[2] / "results/alpha_minilm.jsonl")[0]
    (tmp_path / "old.jsonl").write_text(json.dumps(line | {"method": method, "settings": settings}))
    assert lines.read(tmp_path)[0]["settings"] == settings | added


def test_it_shares_stage_1_survives_a_failure_and_goes_on(tmp_path, tiny_bert, monkeypatch):
    rates = {"stage1.learning_rate": 0.01, "stage1.updates": 2, "stage2.learning_rate": 0.01}
    common = {"config": "demo", "encoder": tiny_bert, "seeds": (0, 1), **rates}
    broken = common | {"encoder": str(tmp_path)}
    found = cells(tmp_path, broken, common | {"method": ["none", "tmix+aum"]}, **SMALL)
    stages, run = [], Stage.shapes
    monkeypatch.setattr(
        Stage, "shapes", lambda s, *a, **k: stages.append(s.name) or run(s, *a, **k)
    )
    work, out, mesh = tmp_path / "work", tmp_path / "out", tiny.one_device()

    with pytest.raises(UsageError, match=r"1 cell\(s\) failed"):
        sweep.run(found, work, out, mesh=mesh)
    assert (stages.count("stage 1"), stages.count("stage 2")) == (2, 4)
    alone = runner.run(found[2].config, tmp_path / "alone", mesh)
    for seed in (0, 1):
        shared = probabilities(work / "cells" / found[2].name, seed)
        np.testing.assert_array_equal(shared, probabilities(tmp_path / "alone", seed))
    kept = lines.read(out)
    assert [line["seed"] for line in kept] == [0, 1, 0, 1]
    assert (kept[3]["method"], kept[3]["macro_f1"]) == ("tmix+aum", alone["runs"][1]["macro_f1"])

    # Two parts rebuild the lines from the cells' folders; then the lines alone are enough.
    stages.clear()
    for part, method in enumerate(["none", "tmix+aum"]):
        sweep.run(found[1:], work, tmp_path / "parts", (part, 2), mesh)
        own = tiny.read_lines(tmp_path / f"parts/mine.part_{part}.jsonl")
        assert own == [line for line in kept if line["method"] == method]
    found[1].config.seeds = (1,)
    sweep.run(found[1:2], work, tmp_path / "fewer", mesh=mesh)
    assert lines.read(tmp_path / "fewer") == kept[1:2]
    shutil.rmtree(work)
    sweep.run(found[1:], work, tmp_path / "parts", mesh=mesh)
    assert stages == []

    found[1].config.source.eval.splits = ("train",)
    with pytest.raises(UsageError, match="from other data"):
        sweep.run(found[1:], work, out, mesh=mesh)


@pytest.mark.full
@pytest.mark.parametrize("name", config_files.packaged(config_files.SWEEPS))
def test_each_packaged_sweep_on_a_tiny_model(name, test_files, tiny_bert, tmp_path):
    """All of its cells are checked, and the last one runs. `test_papers` runs every method."""
    fields = SMALL | {"data.dir": str(test_files / "data"), "seeds": "0"}
    if name.startswith("zheng"):
        fields |= {"encoder": tiny_bert, "stage1.updates": "1"}
    else:
        fields |= {"words.width": "4", "data.folds": "2"}
    if name in ("guo_table5", "guo_table6"):
        (tmp_path / "glove.txt").write_text("the 1 0 0 1\n")
        fields["words.vectors"] = str(tmp_path / "glove.txt")
    found = grid.cells(config_files.SWEEPS / f"{name}.py", fields)
    sweep.run(found[-1:], tmp_path, tmp_path, mesh=tiny.one_device())
    (line,) = lines.read(tmp_path)
    assert (line["sweep"], line["paper"]) == (name, name)
    assert f"({100 * line['macro_f1']:.1f})" in report.parts([line])[0][report.PAGE]
    if found[-1].transfer:  # Most of SST-2's sentences are in Rotten Tomatoes' training split.
        rows = [target["eval_rows"] for target in line["transfer"]]
        assert rows[0] < 7 and rows[1:] == [12, 12, 12]
    assert len(line.get("surface", [])) == found[-1].surface ** 2


def test_a_preset_is_fitted_to_an_experiments_rows_and_compared_with_it(
    tmp_path, bag_of_words, one_device, caplog
):
    common = {"config": "demo", "encoder": bag_of_words, "data.shots": 2, "data.eval_limit": 12}
    common |= {"stage1.updates": 0, "stage2.updates": 1}
    found = cells(tmp_path, common | {"method": "none"}, common | {"preset": "fast"})
    assert "ignores stage1.updates, stage2.updates." in caplog.text
    sweep.run(found, tmp_path, tmp_path, mesh=tiny.one_device())
    plain, preset = lines.read(tmp_path)

    (sample,) = sampling.samples(tiny.DEMO, found[0].config.data, seed=0)
    scored = tiny.DEMO.evaluation.take(sampling.evaluation_rows(tiny.DEMO, 12))
    train, test = (
        ([text for (text,) in rows.texts], rows.target.decode(rows.targets))
        for rows in (sample.train, scored)
    )
    assert preset["accuracy"] == Classifier("fast", encoder=bag_of_words).fit(*train).score(*test)
    assert (preset["preset"], preset["majority"]) == ("fast", plain["majority"])
    made = report.parts([plain, preset])[0][report.PAGE]
    assert re.search(r"\| fast preset \(.*\) against none \|", made)
    assert "Updates" not in report.parts([preset])[0][report.PAGE]
