import pytest

from semix_jax.data import tasks
from semix_jax.data.syntax import parser
from semix_jax.data.syntax.trees import read_trees
from semix_jax.errors import UsageError
from tests.support import tiny

TREES = """(S (NP (DT The) (NN cat))
   (VP (VBD did) (RB n't) (NP (-NONE- *)) (PRN (-LRB- -LRB-) (CD 1\\/2) (-RRB- -RRB-))))
(3 (2 good) (2 fun))"""


def phrases(sentence, parse):
    return {(sentence[tree.start : tree.stop], tree.words) for tree in parse.subtrees}


def test_trees_are_matched_whatever_the_order_case_and_spacing(tmp_path):
    (path := tmp_path / "trees.txt").write_text(TREES)
    sentence = "the cat didn't (1/2)"
    parses = read_trees(path, ["Good fun", sentence, "the cat"])
    assert [parses[text].words for text in ("Good fun", sentence, "the cat")] == [2, 7, 2]
    assert {("the cat", 2), ("didn't (1/2)", 5), ("(1/2)", 3)} < phrases(sentence, parses[sentence])
    assert "cat did" not in dict(phrases(sentence, parses[sentence]))


def test_quotes_and_apostrophes_stay_with_their_words(tmp_path):
    (path := tmp_path / "trees.txt").write_text("(S (N Jo) (P 's) (Q (O ``) (J big) (C '')))")
    sentence = 'Jo\'s "big"'
    found = phrases(sentence, read_trees(path, [sentence])[sentence])
    assert {("'s", 1), ("big", 1), ('"big"', 3)} < found


@pytest.mark.parametrize(
    ("content", "message"),
    [(TREES, "no tree for 1 .*'a dog'"), (TREES + ")", "tree 3"), (TREES[:-1], "tree 2")],
)
def test_missing_and_broken_trees_are_refused(tmp_path, content, message):
    (path := tmp_path / "trees.txt").write_text(content)
    with pytest.raises(UsageError, match=message):
        read_trees(path, ["a dog"])


def test_a_missing_parser_gives_the_command():
    with pytest.raises(UsageError, match="python -m spacy download no_such_pipeline"):
        parser.parse("no_such_pipeline", ["a"])


@pytest.mark.full
def test_the_parser_finds_phrases():
    sentence = "The old dog slept under the  kitchen table."
    parses = parser.parse("en_core_web_sm", [sentence, ""])
    found = phrases(sentence, parses[sentence])
    assert {("The old dog", 3), ("under the  kitchen table", 4)} < found
    assert "dog slept" not in dict(found)
    assert (parses[sentence].words, parses[""].words) == (9, 0)


@pytest.mark.full
def test_the_treebank_covers_its_sentences(test_files):
    config = tiny.packaged_config("guo_sst1")
    config.data.dir = str(test_files / "data")
    config.source.train = config.source.dev
    sentences = [text for (text,) in tasks.load(config).train.texts]
    parses = read_trees(test_files / "data/sst1/trees/validation.txt", sentences)
    assert sum(parses[text].words == len(text.split()) for text in sentences) > 1090
