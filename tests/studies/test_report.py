import itertools
import json
import re
import shutil
from pathlib import Path

import pytest

from semix_jax.cli import semix
from semix_jax.runtime import atomic
from semix_jax.studies import claims, lines, protocol, report, tables
from semix_jax.studies.study import Difference


def runs(task, method, accuracies, paper="zheng_table1", extras=None, **settings):
    common = {"format_version": 1, "sweep": "mine", "paper": paper, "encoder": "bert", "updates": 9}
    common |= {
        "task": task,
        "method": method,
        "cell": f"{task}{method}{settings}",
        **(extras or {}),
    }
    common |= {"train_accuracy": 1.0, "inputs": "0"}
    common |= {"eval_rows": 100, "majority": 0.6, "majority_macro_f1": 0.375, "settings": settings}
    return [
        common | {"seed": seed, "accuracy": accuracy / 100, "macro_f1": 0.4}
        for seed, accuracy in enumerate(accuracies)
    ]


def page(*groups):
    return report.parts([*itertools.chain(*groups)])[0][report.PAGE]


def test_scores_and_differences_by_hand():
    made = page(
        runs("sst2", "tmix", [50, 60, 70]),
        runs("sst2", "tmix+se", [51, 62, 73, 62])[::-1],
        runs("rte", "tmix", [50, 50, 50]),
        runs("rte", "tmix+se", [53, 53, 50]),
    )
    assert "| tmix | 60.0 ± 10.0 (40.0) [54.9] | 50.0 ± 0.0 (40.0) [49.6] | 55.0 ± 5.0 (40" in made
    assert "| majority class | 60.0 (37.5) |" in made
    # On SST-2 the three shared seeds gain 1, 2 and 3, so the half-width is 4.303 / √3.
    # Over both tasks they gain 2, 2.5 and 1.5.
    assert (
        "tmix+se against tmix | +2.0 [-0.5, +4.5] | +2.0 [-2.3, +6.3] | +2.0 [+0.8, +3.2]" in made
    )
    claim = "| mine | bert; 2 comparison(s), 3 seed(s) | +1.5 | +2.0 [+0.8, +3.2] | holds |"
    assert f"| SE improves its base mixer {claim}" in made
    assert "| Mixup beats fine-tuning |  | no comparison |  |  | cannot tell |" in made
    assert made.count("SE improves its base mixer") == 1
    assert "Seeds: 3 to 4." in made


def protocol_runs(**settings):
    """Seeds score their updates, 1 more at the code's rate and 2 more under SE. A curve peaks a
    tenth of its updates above its end. SE's three seeds differ by 1."""
    losses = {"train_loss": 0.5, "eval_loss": 0.7}
    for grid in protocol.grids():
        own = {name: grid[name] for name in ("stage2.updates", "stage2.learning_rate")} | settings
        updates, is_se = grid["stage2.updates"], "se" in grid["method"]
        score = 40 + updates + (grid["stage2.learning_rate"] > 2e-5) + 2 * is_se
        scores = [score + is_se * aside for aside in (-1, 0, 1)]
        for line in runs("sst2", grid["method"], scores, grid["paper"], **own):
            curve = [
                {"update": at, "eval_accuracy": line["accuracy"] + rise, **losses}
                for at, rise in enumerate((-0.1, updates / 1e3, 0))
            ]
            yield line | ({"curve": curve} if "measure_every" in grid else {})


def test_the_steps_to_the_authors_protocol_by_hand():
    made = page(protocol_runs())
    for row in (
        "Our protocol | +2.0 [-0.5, +4.5] | +2.0 [-0.5, +4.5] | +0.0 | +2.0 [-0.5, +4.5]",
        "Ten epochs against five | +17.0 [+14.5, +19.5] | +15.0 | +15.0 | +2.0 [-0.5, +4.5]",
        "The code's pairing and smoothing | +7.0 [+4.5, +9.5] | -10.0 | +5.0 | +2.0",
        "(optimistic) | +7.5 [+5.0, +10.0] | +0.5 | +5.5 | +2.0",
    ):
        assert row in made
    assert "The paper gains +2.6." in made and "![protocol]" in made
    # The table of scores has the final 53, and not the best epoch's 54.
    assert re.search(r"\| tmix\+se_code, [^|]*\| 53.0 ± 1.0 ", made)


def test_steps_are_not_reported_from_missing_or_ambiguous_runs():
    assert "Our protocol" not in page(list(protocol_runs())[3:])
    assert "Our protocol" not in page(protocol_runs(alpha=0.1), protocol_runs(alpha=0.2))


def test_collapsed_seeds_are_counted_beside_their_mean():
    sound, unsound = runs("sst2", "tmix", [60, 60]), runs("sst2", "tmix+se", [70, 50])
    assert "collapsed" not in page(sound, unsound)
    unsound[1]["collapsed"] = True
    rows = [row for row in page(sound, unsound).splitlines() if "1 collapsed" in row]
    assert [row.split("|")[1] for row in rows] == [" tmix+se "]


def test_a_claim_is_judged_against_its_own_control_or_not_at_all():
    easy, hard, random = (
        runs("sst2", "ssmix+se", scores, "zheng_table3", order=order)
        for order, scores in [
            ("easy_to_hard", [60, 60]),
            ("hard_to_easy", [50, 50]),
            ("random", [70, 71]),
        ]
    )
    assert "Verdict" not in page(hard, easy)
    assert "| +0.1 | -10.5 [-16.9, -4.1] | does not hold |" in page(hard, easy, random)


def test_a_variant_is_compared_only_with_its_own_settings():
    more = {"data.shots": 100}
    few, many = runs("sst2", "tmix", [50, 51]), runs("sst2", "tmix", [80, 81], **more)
    mixed = runs("sst2", "tmix+se", [81, 83], **more)
    assert "against" not in page(few, mixed) and "Verdict" not in page(few, mixed)
    assert "| tmix+se, data.shots=100 against tmix, data.shots=100 | +1.5 " in page(
        few, many, mixed
    )


def test_a_methods_own_settings_name_its_row_alone():
    made = page(runs("sst2", "none", [50]), runs("sst2", "cbert", [52], **{"cbert.epochs": 3}))
    assert "| cbert, cbert.epochs=3 against none | +2.0 |" in made


def test_a_missing_cell_hides_no_claim_and_each_tasks_settings_are_stated():
    made = page(
        runs("sst2", "tmix", [50, 60]),
        runs("sst2", "tmix+se", [51, 61]),
        runs("cb", "tmix", [50, 60], batch_size=4),
    )
    assert "1 comparison(s), 2 seed(s) | +2.6 | +1.0 | cannot tell |" in made
    assert "For cb: batch_size=4." in made and "For sst2" not in made


def test_the_papers_figure_stays_when_its_field_is_fixed():
    made = runs("sst2", "tmix", [50], "zheng_table6", **{"mix.concentration": 0.3})
    assert "| tmix | 50.0 (40.0) [54.5] |" in page(made)


@pytest.mark.parametrize(
    ("mean", "half", "claimed", "expected"),
    [
        (1, 0.5, 3, "holds"),
        (1, 1.5, 3, "does not hold"),
        (1, 2.5, 3, "cannot tell"),
        (-1, 1.5, None, "cannot tell"),
        (-1, 0.5, None, "does not hold"),
        (5, float("nan"), 3, "cannot tell"),
    ],
)
def test_verdicts(mean, half, claimed, expected):
    assert claims.verdict(Difference(mean, mean - half, mean + half), claimed) == expected


def test_the_page_states_each_legend_once_and_a_latex_table_has_its_own():
    first = runs("sst2", "none", [50, 60]) + runs("sst2", "tmix", [51, 63])
    files = report.files(first + [line | {"sweep": "other"} for line in first])
    made = files[report.PAGE].decode()
    assert made.count("| tmix against none |") == made.count("Seeds: 2.") == 2
    assert made.count(tables.SCORES_LEGEND) == made.count(tables.DIFFERENCES_LEGEND) == 1
    assert b"standard deviation" in files["other_scores.tex"]
    assert b"Seeds: 2." in files["other_scores.tex"]
    assert b"paired by seed" in files["other_differences.tex"]


def verdicts(page, *more):
    """The figures of a page's first table."""
    table = re.search(r"(\|.*\n)+", page)[0].splitlines()
    header, _, *rows = ([cell.strip(" `") for cell in row.split("|")] for row in table)
    columns = [header.index(name) for name in ("Sweep", "Paper", "Ours", "Verdict", *more)]
    return [[row[column] for column in columns] for row in rows]


def test_the_committed_report_and_verdicts_are_those_of_the_committed_results():
    """If this fails, run `semix report results --out results/report --overwrite`."""
    root = Path(__file__).parents[2]
    texts, figures = report.parts(lines.read(root / "results"))
    made, folder = texts[report.PAGE], root / "results/report"
    assert (folder / report.PAGE).read_text("utf-8") == made
    assert {path.stem for path in folder.glob("*.png")} == figures.keys()
    claim_of = {tuple(figures): claim for *figures, claim in verdicts(made, "Claim")}
    quoted = verdicts((root / "docs/results.md").read_text("utf-8"))
    assert [claim_of[tuple(row)] for row in quoted] == [each.statement for each in claims.CLAIMS]


def test_a_default_is_one_row_whether_or_not_it_was_spelt_out():
    made = page(
        runs("a", "tmix+se", [50]),
        runs("b", "tmix+se", [70], split="overall"),
        runs("b", "tmix+se", [90], split="within_classes"),
    )
    assert "| tmix+se, split=overall | 50.0 (40.0) | 70.0 (40.0) | 60.0 (40.0) |" in made


def test_other_settings_get_their_own_rows_and_stay_text():
    made = runs("a", "none", [50], encoder="<b>|$x_1%") + runs("a", "none", [70], encoder="other")
    files = report.files(made)
    assert r"| none, encoder=\<b>\|\$x_1% | 50.0 (40.0) |" in files[report.PAGE].decode()
    assert rb"\textless{}b\textgreater{}\textbar{}\$x\_1\% & 50.0" in files["mine_scores.tex"]


def test_the_command_draws_each_figure_and_replaces_nothing_unasked(tmp_path):
    scores = {"accuracy": 0.5, "macro_f1": 0.5, "eval_rows": 9}
    extras = {
        "curve": [{"update": n, "train_loss": 1 / n, "eval_loss": 1} for n in (1, 2)],
        "surface": [{"a": a, "b": b, "loss": a * a} for a in (-1, 0, 1) for b in (-1, 0, 1)],
        "transfer": [{"task": "rte", **scores, "majority": 0.5, "majority_macro_f1": 0.3}],
    }
    made = runs("$a", "ssmix", [50, 52], None, extras)
    for alpha in (0.1, 0.2, 0.3):
        made += runs("$a", "ssmix+se", [55, 60], None, alpha=alpha)
    atomic.write_text(tmp_path / "mine.jsonl", atomic.json_lines(made))
    command = ["report", str(tmp_path), "--out", str(out := tmp_path / "out")]
    semix.main(command)
    for suffix, start in {"png": b"\x89PNG", "pdf": b"%PDF", "svg": b"<?xml"}.items():
        drawn = {path.stem.removeprefix("mine_"): path for path in out.glob(f"*.{suffix}")}
        assert drawn.keys() == {"alpha", "loss", "surface", "transfer"}
        assert all(path.read_bytes().startswith(start) for path in drawn.values())
    assert "alpha=0.3 against ssmix | +6.5 " in (out / report.PAGE).read_text("utf-8")
    with pytest.raises(SystemExit, match="exists"):
        semix.main(command)
    (tmp_path / "other.jsonl").write_text('{"text": "a"}')
    with pytest.raises(SystemExit, match=r"Line 1 of .*other\.jsonl is not a result"):
        semix.main([*command, "--overwrite"])


def test_two_readings_of_a_paper_get_a_verdict_each():
    made = page(
        runs("sst2", "tmix", [50, 60]),
        runs("sst2", "tmix+se", [51, 61], curriculum="per_epoch"),
        runs("sst2", "tmix+se", [52, 62], curriculum="per_stage"),
        runs("sst2", "tmix+se", [53, 63], curriculum="per_stage", budget="equal_passes"),
    )
    found = re.findall(r"base mixer \| mine \| (.*);.*\| (\S+) \| cannot tell \| (.*) \|", made)
    size = "1 task(s), 9 updates, 100 rows scored"
    readings = {"bert, per-epoch order": "+1.0", "bert": "+2.0", "bert, equal passes": "+3.0"}
    assert found == [(reading, gain, size) for reading, gain in readings.items()]


def test_no_two_methods_are_each_others_baseline():
    made = page(*(runs("a", method, [50], None) for method in ("tmix+se", "tmix", "none")))
    assert re.findall(r"\| (\S+ against \S+)", made) == [
        "tmix+se against tmix",
        "tmix against none",
    ]


def test_figures_have_readable_names_and_error_bars_that_stand_apart():
    made = [
        line
        for method, alpha in itertools.product(("tmix", "tmix+se"), (0.1, 0.2, 0.4))
        for line in runs("sst2", method, [50, 60], alpha=alpha)
    ]
    figure = report.parts(made)[1]["mine_alpha"]
    (panel,) = figure.axes
    assert panel.get_title() == "SST-2" and panel.get_xlabel().startswith("Smoothing weight")
    assert [text.get_text() for text in figure.legends[0].texts] == ["TMix", "TMix + SE"]
    assert len({x for bars in panel.containers for x in bars[0].get_xdata()}) == 6


def test_the_command_reads_an_experiments_workdir_or_a_folder_of_them(tmp_path):
    def reported(folder):
        semix.main(["report", str(folder), "--out", str(tmp_path / "out"), "--overwrite"])
        return (tmp_path / "out" / report.PAGE).read_text("utf-8")

    released = Path(__file__).parents[1] / "results/format_1"
    folder = shutil.copytree(released / "finished", tmp_path / "runs/se")
    results = json.loads((folder / "results.json").read_bytes())
    made = reported(folder)
    assert f"| senmixup+se | {100 * results['mean']['accuracy']:.1f} ± " in made
    assert "curriculum=per_epoch, mix.draw=per_batch" in made

    other = shutil.copytree(folder, tmp_path / "runs/plain")
    for run in results["runs"]:
        run["accuracy"] -= 0.05
    (other / "results.json").write_text(json.dumps(results))
    with pytest.raises(SystemExit, match="plain and se have the same settings"):
        reported(folder.parent)
    (other / "results.json").write_text(json.dumps(results | {"method": "none"}))
    assert " against none | +5.0 |" in reported(folder.parent)
    for path in other.glob("seed_*/run.json"):
        stored = json.loads(path.read_bytes())
        stored["settings"]["the data"] = "edited"
        path.write_text(json.dumps(stored))
    with pytest.raises(SystemExit, match="plain and se ran on different rows"):
        reported(folder.parent)
    (other / "results.json").write_text("[]")
    with pytest.raises(SystemExit, match="plain is not a whole experiment"):
        reported(folder.parent)
    with pytest.raises(SystemExit, match="finished experiment"):
        reported(released / "stopped")
