"""What holds while the list changes: an item's ID, and word of a rule that came and went."""

NAMES = ("boat", "choir", "garden", "loft", "piano")
RULE = "- Never send mail without showing a draft."


def test_an_id_holds_while_the_list_shrinks(home):
    for name in NAMES:
        home.write(f"memory/{name}.md", f"# {name}\n- The {name} is looked at every May.\n")
    home.ada.inbox()
    home.ada.inbox_keep(["all"])
    for name in NAMES:
        home.swap(f"memory/{name}.md", "May.\n", f"June.\n- The {name} is insured now.\n")
    home.add("SOUL.md", "- Be kind.")
    home.add("MEMORY.md", "- The kettle is blue.")
    # Listed by somebody else, so that Ada's last list does not help.
    ids = [item.id for item in home.owner.inbox(limit=0).items]
    assert len(ids) == 7
    for item_id in ids:
        home.ada.inbox_keep([item_id])
    assert home.items() == []


def test_a_folded_items_id_names_its_own_lines_after_others_join_it(home):
    home.add("memory/2026-03-02.md", "- Booked the hall.")
    home.add("memory/2026-03-03.md", "- Paid the deposit.")
    (folded,) = home.items()
    home.add("memory/2026-03-04.md", "- Ordered the cake.")
    home.ada.inbox_keep([folded.id])
    assert home.changes() == [("added", ["- Ordered the cake."], [])]


def test_a_rule_learned_in_one_turn_and_dropped_in_a_later_one_is_shown(home):
    home.add("MEMORY.md", RULE, trailers=[("Turn", "chat 1")])
    home.edit("MEMORY.md", home.start, trailers=[("Turn", "chat 2")])
    assert home.changes() == [("removed", [], [RULE])]
    home.ada.inbox_undo(["1"])
    assert home.changes() == [("added", [RULE], [])]


def test_a_line_that_its_own_turn_took_back_is_not_shown(home):
    home.add("MEMORY.md", RULE, trailers=[("Turn", "chat 1")])
    home.edit("MEMORY.md", home.start, trailers=[("Turn", "chat 1")])
    assert home.items() == []
