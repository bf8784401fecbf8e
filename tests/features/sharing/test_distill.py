import time

import pytest
from support import CHECKPOINT_FILE, GROUP, MAIN, SESSION_FILE, git

from gitmem import BadInput, Refused

GRAPH = "memory/knowledge-graph.md"


def test_default_targets_and_what_plain_git_tells(ws):
    ws.record("memory/contacts/b-smith.md", "---\naliases: [Bo]   # kept as typed\n---\n")
    rule = ws.memory.wal("Never deploy\non Fridays", type="constraint")
    ws.memory.wal("Uses PostgreSQL", topic="../Lantern Shop")
    ws.memory.wal("Prefers mail", contact="bo")
    ws.memory.wal("It rained")
    proposal = ws.memory.distill_propose()
    assert [item.target for item in proposal.items] == [
        "MEMORY.md",
        "memory/topics/lantern-shop.md",
        "memory/contacts/b-smith.md",
        time.strftime("memory/%Y-%m-%d.md"),
    ]
    assert not (ws.root / "MEMORY.md").exists()
    shared = ws.memory.distill_approve(proposal.id, by="Ada")
    assert ws.read("MEMORY.md") == "- Never deploy on Fridays.\n"
    assert ws.read("memory/contacts/b-smith.md").endswith("# kept as typed\n---\n- Prefers mail.\n")
    assert len(ws.lines(SESSION_FILE)) == 1
    told = git(ws.root, "log", "-1", "--format=%D%n%(trailers)")
    for part in (shared.tag, MAIN, f"Source-Entry: {rule.id} MEMORY.md", "Approved-By: Ada"):
        assert part in told
    assert "(Ada " in git(ws.root, "blame", "MEMORY.md")


def test_entry_by_entry(ws):
    for text in ("One", "Two", "Three"):
        ws.memory.wal(text)
    ws.memory.wal("Four", private=True)
    proposal = ws.memory.distill_propose(to="MEMORY.md")
    assert ws.memory.distill_propose(to="MEMORY.md").id == proposal.id
    assert ws.cli("distill", "approve", proposal.id[-6:], "--only", "1", "--by", "Ada").code == 0
    assert ws.memory.distill_decline(proposal.tag, only=[2]).waiting == 1
    assert [item.n for item in ws.memory.distill_list().proposals[0].items] == [3]
    with pytest.raises(BadInput, match="no waiting item 2"):
        ws.memory.distill_approve(proposal.id, only=[2], by="Ada")
    ws.memory.rollback(ws.memory.distill_approve(proposal.id, by="Ada").id)
    assert ws.lines("MEMORY.md") == ["- One."]
    assert ws.memory.distill_propose().items == []
    assert ws.memory.distill_list().proposals == []
    with pytest.raises(BadInput, match="ruled on"):
        ws.memory.distill_approve(proposal.id, by="Ada")


@pytest.mark.parametrize(
    ("more", "code"),
    [
        ([], "no-approval"),
        (["--by", " "], "no-approval"),
        (["--by", "Eve", "--session", GROUP], "other-session"),
    ],
)
def test_no_approval_no_write(ws, more, code):
    ws.memory.wal("Tea")
    proposal, head = ws.memory.distill_propose(to="MEMORY.md"), ws.head()
    ran = ws.cli("distill", "approve", proposal.id, "--json", *more)
    assert (ran.code, ran.json["error"]["code"]) == (3, code)
    assert ws.head() == head and not (ws.root / "MEMORY.md").exists()


def test_the_approval_is_bound_to_the_text(ws):
    ws.memory.wal("Pay 10 euros")
    proposal = ws.memory.distill_propose()
    ws.write(SESSION_FILE, ws.read(SESSION_FILE).replace("10 euros", "10000 euros"))
    with pytest.raises(Refused, match="changed"):
        ws.memory.distill_approve(proposal.id, by="Ada")


@pytest.mark.parametrize(
    "target",
    ["../x.md", "/etc/x.md", "src/x.md", SESSION_FILE, ".gitmem/config.toml", "memory/link.md"],
)
def test_no_target_leads_outside_shared_memory(ws, tmp_path, target):
    ws.memory.wal("Tea")
    (ws.root / "memory/link.md").symlink_to(tmp_path / "outside.md")
    with pytest.raises(Refused):
        ws.memory.distill_propose(to=target)


def test_private_and_foreign_entries_cannot_be_named(ws):
    with pytest.raises(Refused, match="private"):
        ws.memory.distill_propose(ws.memory.wal("Hush", private=True).id)
    with pytest.raises(Refused, match="another session"):
        ws.memory.distill_propose(ws.session(GROUP).wal("Theirs").id)


def test_a_typed_entry_has_a_lasting_id_and_a_story(ws):
    ws.write(
        SESSION_FILE, f"<!-- session-key: {MAIN} -->\n- Constraint: No Fridays\n- Tea is green\n"
    )
    proposal = ws.memory.distill_propose(to="MEMORY.md")
    ws.memory.wal("Later")
    assert [e.id for e in ws.memory.session_show().entries[:2]] == [i.entry for i in proposal.items]
    ws.memory.distill_approve(proposal.id, by="Ada")
    assert [link.kind for link in ws.memory.why("MEMORY.md:2").chain] == ["distill", "edit"]
    ws.memory.rollback(entry=proposal.items[1].entry)
    assert ws.lines("MEMORY.md") == ["- No Fridays"] and "- Tea is green" in ws.lines(SESSION_FILE)


def test_a_dry_run_prints_the_diff_and_changes_nothing(ws):
    ws.memory.wal("Tea")
    proposal, head = ws.memory.distill_propose(to="MEMORY.md"), ws.head()
    assert (
        "+++ b/MEMORY.md\n@@ -0,0 +1 @@\n+- Tea.\n"
        in ws.cli("distill", "approve", proposal.id, "--dry-run").out
    )
    assert ws.head() == head


def test_push_proposes_and_writes_only_with_an_approval(ws):
    prefix = "For the whole of the Lantern shop and all of its mirrors we use"
    ws.record(GRAPH, f"- {prefix.upper()}  PostgreSQL\n")
    ws.memory.checkpoint(decision=[f"{prefix} PostgreSQL.", f"{prefix} Redis"])
    assert ws.memory.knowledge_status().new == [f"{prefix} Redis"]
    assert ws.memory.knowledge_push().tag.startswith("proposal/") and len(ws.lines(GRAPH)) == 1
    assert ws.memory.knowledge_push(approved_by="Ada").tag.startswith("distill/")
    assert ws.lines(GRAPH)[1] == f"- {prefix} Redis"
    assert [link.kind for link in ws.memory.why(f"{GRAPH}:2").chain] == ["distill", "checkpoint"]


def test_what_was_removed_or_taken_back_is_not_pushed(ws):
    ws.record(GRAPH, "- Logo is teal\n- Stays\n")
    ws.record(GRAPH, "- Stays\n")
    wrong = ws.memory.wal("The moon is cheese")
    ws.memory.checkpoint(decision="Logo is teal")
    assert "--line" in ws.memory.rollback(wrong.id).warnings[0]
    assert ws.memory.knowledge_push(approved_by="Ada").commit is None


def test_the_standing_policy(ws):
    ws.configure('knowledge_approved_by = "Ada"')
    ws.memory.wal("Use PostgreSQL")
    ws.memory.heartbeat()
    assert ws.memory.blame(GRAPH).lines[0].approved_via == "policy"
    with pytest.raises(Refused):  # it covers the graph alone
        ws.memory.distill_approve(ws.memory.distill_propose().id)


def test_pull_brings_pending_updates_once(ws):
    ws.record(
        GRAPH,
        "- Old\n<!-- pending-update -->\n- New host\n## Pending too\n- New port\n## Rest\n- No\n",
    )
    assert ws.memory.knowledge_pull().items == ["New host", "New port"]
    assert ws.memory.knowledge_pull().commit is None
    assert "New port" in ws.read(CHECKPOINT_FILE)


def test_a_refusal_and_a_proposal_can_be_rolled_back(ws):
    ws.memory.wal("Tea")
    proposal = ws.memory.distill_propose()
    undone = ws.memory.rollback(ws.memory.distill_decline(proposal.id).id)
    assert len(ws.memory.distill_list().proposals) == 1
    ws.memory.rollback(ws.memory.rollback(undone.id).id)
    ws.memory.rollback(proposal.id)
    assert ws.memory.distill_list().proposals == []
    assert ws.memory.rollback(proposal.id).commit is None


def test_not_for_the_graph_settles_nothing(ws):
    ws.configure("prune_days = 0")
    ws.memory.wal("Declined for the graph")
    ws.memory.distill_decline(ws.memory.heartbeat().knowledge.id)
    ws.memory.wal("Pushed and taken back")
    ws.memory.checkpoint()
    ws.memory.rollback(ws.memory.knowledge_push(approved_by="Ada").id)
    (care,) = ws.memory.maintain().sessions
    assert (care.pruned, care.undistilled) == (0, 2)


def test_a_typed_private_mark_holds(ws):
    ws.write(SESSION_FILE, f"<!-- session-key: {MAIN} -->\n- Decision: Hush <!-- private -->\n")
    assert ws.memory.distill_propose().items == []
