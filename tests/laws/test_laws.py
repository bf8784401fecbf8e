"""A few seeds of each law, and checks of the judges. `make torture` runs 500 seeds."""

import random

import pytest
from laws.notes import STYLES, Writer, render
from laws.properties import LAWS, fault_of
from laws.reading import read


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("law", LAWS, ids=lambda law: law.__name__)
def test_the_law_holds(tmp_path, law, seed):
    if fault := fault_of(law, seed, tmp_path):
        pytest.fail(fault, pytrace=False)


# Each of these reaches a mechanism that the first seeds do not.
RARE_SEEDS = {
    "order_does_not_matter": (105, 112, 113, 135, 141, 272, 354, 442),
    "rollback_is_undo": (197, 321, 325, 337),
    "exit_0_means_all_was_applied": (170, 313, 346, 367),
    "restore_brings_a_lost_note_back": (467,),
}


@pytest.mark.parametrize(
    ("law", "seed"), [(law, seed) for law in LAWS for seed in RARE_SEEDS.get(law.__name__, ())]
)
def test_the_law_holds_in_rare_cases(tmp_path, law, seed):
    test_the_law_holds(tmp_path, law, seed)


@pytest.mark.parametrize("style", STYLES)
def test_markdown_it_reads_each_note_as_the_tree_that_it_was_written_from(style):
    for seed in range(40):
        writer = Writer(random.Random(seed))
        note = writer.note() if seed % 4 else writer.entries()
        for _ in range(8):
            writer.edit(note)
        tree = [(node, parent) for node, parent in note.walk() if node.text]
        lines = read(render(note, style), writer.name, has_entries=note.kind == "entries")
        assert [line.text.strip() for line in lines] == [node.text for node, _ in tree]
        keys = {node: line.key for (node, _), line in zip(tree, lines, strict=True)}
        assert [line.owner for line in lines] == [keys.get(parent) for _, parent in tree]
