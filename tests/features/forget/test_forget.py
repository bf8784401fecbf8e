import json
import os
import subprocess
import threading

import pytest
from fake_secrets import FAKE
from support import CHECKPOINT_FILE, GROUP, MAIN, SESSION_FILE
from traces import assert_erased, killed_at, traces

from gitmem import Memory
from gitmem.errors import BadInput, Refused, StorageFault
from gitmem.git.packing import pack

WORD = "zebracorn"
FACT = f"The vault code of the {WORD} project is 4471"
MARK = "[gitmem:erased]"


def tags(ws):
    return set(ws.git("tag").split())


def test_an_entry_goes_with_its_quotes_its_proposal_and_its_distilled_line(ws):
    ws.memory.wal("Lantern uses PostgreSQL", type="decision")
    entry = ws.memory.wal(FACT, type="decision", reason=f"the {WORD} owner said so by phone")
    ws.memory.wal("Deploys happen on Fridays", type="decision")
    ws.memory.checkpoint(task="Set things up")
    ws.memory.distill_approve(ws.memory.distill_propose(to="MEMORY.md").id, by="Ada")
    pack(str(ws.git_dir))
    ws.memory.log()
    before = tags(ws)

    result = ws.memory.forget(entry=entry.id, yes=True)

    assert_erased(ws, WORD)
    assert tags(ws) == before | {result.tag}
    assert ws.lines("MEMORY.md") == ["- Lantern uses PostgreSQL.", "- Deploys happen on Fridays."]
    assert "Deploys happen" in ws.read(CHECKPOINT_FILE)
    message = ws.git("log", "-1", "--format=%B")
    assert f"Forgets: {entry.id}" in message and "Gitmem-Epoch: 1" in message
    assert ws.memory.verify().changes == []
    assert [link.kind for link in ws.memory.why("MEMORY.md:2").chain] == ["distill", "wal"]
    assert "Fridays" in ws.memory.why("MEMORY.md:2").chain[-1].text


def test_a_distilled_line_is_followed_through_a_rewording_and_a_move(ws):
    ws.record("MEMORY.md", "# Memory\n- Keep this.\n")
    entry = ws.share(FACT).items[0].entry
    ws.record("MEMORY.md", f"# Memory\n- Keep this.\n- Vault code of the {WORD} project: 4471\n")
    ws.write("memory/topics/vault.md", f"- Other.\n- Vault code of the {WORD} project: 4471\n")
    ws.record("MEMORY.md", "# Memory\n- Keep this.\n")
    ws.write("memory/topics/vault.md", f"- Other.\n- Vault code of the {WORD} project is: 4471\n")

    ws.memory.forget(entry=entry, yes=True)

    assert_erased(ws, WORD)
    assert ws.read("memory/topics/vault.md") == "- Other.\n"


def test_a_short_entry_takes_no_other_line_with_it(ws):
    ws.record("memory/topics/a.md", "- Yes.\n- Other\n  }\n")
    entry = ws.share("Yes\n}", to="memory/topics/a.md").items[0].entry
    ws.record("memory/topics/b.md", "- Yes\n")
    ws.memory.forget(entry=entry, yes=True)
    short = ws.memory.wal("Other")
    assert "stand in 1 file" in ws.memory.forget(entry=short.id, yes=True).warnings[0]
    assert ws.read("memory/topics/a.md") == "- Yes.\n- Other\n  }\n"
    assert ws.read("memory/topics/b.md") == "- Yes\n"


def test_another_entry_with_the_same_words_stays_and_is_pointed_out(ws):
    entry, other = ws.memory.wal(FACT), ws.session(GROUP).wal(FACT)
    result = ws.memory.forget(entry=entry.id, yes=True)
    assert WORD not in ws.read(SESSION_FILE) and FACT in ws.read(other.path)
    assert "same words" in result.warnings[0]


def test_an_entry_typed_by_hand_is_erased_by_its_derived_id(ws):
    ws.memory.wal("Kept")
    ws.append(SESSION_FILE, f"- {WORD} pin\n")
    entry = ws.memory.distill_propose(to="MEMORY.md").items[1].entry
    ws.memory.forget(entry=entry[-8:], yes=True)
    assert_erased(ws, WORD)
    assert [item.text for item in ws.memory.distill_list().proposals[0].items] == ["Kept."]


def test_a_session_goes_with_all_that_it_distilled(ws):
    group = ws.session(GROUP)
    ws.share("Mine stays")
    ws.share(f"{WORD} one", session=GROUP)
    path = group.wal(f"{WORD} two", type="decision").path
    for number in range(12):
        group.wal(f"A long and distinctive remark about {WORD}, number {number}")
    ws.record("memory/copy.md", f"Heard: A long and distinctive remark about {WORD}, number 3!\n")
    ws.append(path, f"- typed {WORD}\n")
    group.checkpoint(task=f"{WORD} three", note=f"{WORD} four")
    group.distill_propose()

    result = ws.memory.forget(from_session=GROUP, yes=True)

    assert_erased(ws, WORD)
    assert not (ws.root / path).exists() and result.hidden == 2
    assert ws.read("MEMORY.md") == "- Mine stays.\n"
    assert ws.read("memory/copy.md") == f"Heard: {MARK}!\n"
    assert ws.owner.verify().alarms == 0


def test_an_erased_session_stays_paused(ws):
    ws.memory.wal(FACT)
    ws.memory.session_pause()
    ws.memory.forget(from_session=MAIN, yes=True)
    assert_erased(ws, WORD)
    with pytest.raises(Refused, match="paused"):
        ws.memory.wal("More")


def test_a_path_goes_with_its_earlier_name_and_the_entries_distilled_into_it(ws):
    ws.record("memory/old.md", f"{WORD} at first\n")
    (ws.root / "memory/contacts").mkdir()
    os.rename(ws.root / "memory/old.md", ws.root / f"memory/contacts/{WORD}.md")
    ws.memory.snapshot()
    ws.append(f"memory/contacts/{WORD}.md", "more\n")
    ws.share(f"{WORD} likes tea", to=f"memory/contacts/{WORD}.md")
    ws.memory.forget(path="memory/contacts", yes=True)
    assert_erased(ws, WORD)
    assert os.listdir(ws.root / "memory/contacts") == []


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16", "gbk"])
def test_a_text_goes_in_any_encoding_and_the_other_bytes_stay(ws, codec):
    ws.record("memory/a.md", f"# 笔记本\r\n密码是 {WORD} 九九。\r\nlast".encode(codec))
    ws.memory.forget(text=f"{WORD} 九九", yes=True)
    left = "*" * (len(WORD) + 5) if codec == "gbk" else MARK  # there, no line shows the words
    expected = f"# 笔记本\r\n密码是 {left}。\r\nlast".encode(codec)
    assert (ws.root / "memory/a.md").read_bytes() == expected
    assert_erased(ws, WORD)


@pytest.mark.parametrize(
    ("codec", "word"),
    [("cp1251", "Генте"), ("cp1250", "Łódź"), ("cp932", "ひみつ"), ("cp949", "비밀")],
)
def test_a_text_goes_from_a_code_page_that_gitmem_cannot_show(ws, codec, word):
    ws.record("memory/a.md", f"- first\n- in {word} today\n".encode(codec))
    ws.memory.forget(text=word, yes=True)
    assert ws.read("memory/a.md") == f"- first\n- in {MARK} today\n"


def test_a_text_goes_where_it_was_escaped_folded_or_cut_short(ws):
    text = f'{WORD} <!-- "x" --> C:\\dir\n# second line of a rather long text that gets cut'
    ws.share(f"Said that {text} there")
    ws.memory.wal("x" * 57 + f" {text}")
    ws.record("memory/q.md", f"- user: see {WORD} <\\!-- [... 40 bytes cut]\n")
    ran = ws.cli("forget", "--text", "-", "--yes", stdin=text.encode())
    assert ran.code == 0 and WORD not in ran.out
    assert_erased(ws, WORD[:6])
    assert ws.read("MEMORY.md") == f"- Said that {MARK} there.\n"


def test_a_text_goes_from_a_binary_file_and_from_names_of_people(ws):
    ws.record("memory/a.bin", b"\0\1\2\0\0" + WORD.encode() + b"\0\3")
    ws.share("Harmless", by=WORD)
    ws.memory.forget(text=WORD, yes=True)
    assert_erased(ws, WORD)
    assert (ws.root / "memory/a.bin").read_bytes() == b"\0\1\2\0\0*********\0\3"


def test_a_secret_that_only_the_live_file_holds_is_erased_and_others_are_kept(ws):
    first, second = list(FAKE.values())[:2]
    ws.record("memory/a.md", f"one {first}\ntwo {second}\n")
    ws.memory.forget(text=first, yes=True)
    assert ws.read("memory/a.md") == f"one {MARK}\ntwo {second}\n"
    assert second not in ws.all_objects()


def test_words_that_gitmem_needs_are_kept_and_named(ws):
    entry = ws.memory.wal("In memory of the main session")
    ws.record(f"memory/{WORD}.md", f"{WORD}\n")
    ws.write("memory/.dreams/raw.txt", WORD)
    assert len(ws.memory.forget(text=WORD, yes=True).remaining) == 2
    for text in ("memory", "main", entry.id):
        ws.memory.forget(text=text, yes=True)
    assert ws.cli("forget", "--text", "main", "--yes").code == 1
    assert ws.memory.wal("Still works").path == SESSION_FILE
    assert f"<!-- id:{entry.id} -->" in ws.read(SESSION_FILE)


def test_nothing_brings_it_back_and_other_alarms_stand(ws):
    ws.record("memory/2026-01-01.md", "one apple\ntwo pears\nthree plums\n")
    distilled = ws.share(FACT)
    ws.write("memory/2026-01-01.md", "")
    ws.memory.snapshot()
    ws.memory.forget(entry=distilled.items[0].entry, yes=True)
    assert [c.path for c in ws.memory.verify().changes if c.alarm] == ["memory/2026-01-01.md"]
    ws.memory.restore()
    ws.memory.restore(["MEMORY.md"], at=distilled.id)
    ws.memory.rollback(distilled.id)
    assert_erased(ws, WORD)
    assert len(ws.lines("memory/2026-01-01.md")) == 3


def test_it_previews_and_needs_a_yes(ws):
    ws.memory.wal(FACT)
    ws.session(GROUP).wal(f"Private {WORD} matter")
    head = ws.head()
    preview = ws.cli("forget", "--text", WORD, "--dry-run")
    assert FACT in preview.out and "Private" not in preview.out
    assert ws.cli("forget", "--text", WORD).code == 3
    assert Memory(ws.root, ask=lambda _: False).forget(text=WORD).declined
    assert ws.head() == head and traces(ws, WORD)
    assert Memory(ws.root, ask=lambda question: FACT in question).forget(text=WORD).epoch == 1
    assert ws.memory.forget(text=WORD, yes=True).commit is None
    assert ws.memory.forget(text="vault", yes=True).epoch == 2


@pytest.mark.parametrize(
    "given",
    [
        {},
        {"text": "abc", "entry": "abcdef"},
        {"text": " a "},
        {"entry": "nosuchid"},
        {"entry": "HEAD"},
        {"from_session": "nobody"},
        {"path": "memory/none.md"},
        {"path": "../elsewhere"},
        {"path": "."},
        {"path": ".gitmem"},
    ],
)
def test_a_bad_call_changes_nothing(ws, given):
    head = ws.head()
    with pytest.raises((BadInput, Refused)):
        ws.memory.forget(**given, yes=True)
    assert ws.head() == head


def test_the_users_refs_are_carried_over_or_named(ws):
    ws.memory.wal(FACT)
    ws.git("tag", "-a", "mine", "-m", WORD)
    stray = ws.git("commit-tree", "main^{tree}", "-m", "stray").strip()
    ws.git("update-ref", "--create-reflog", "-m", WORD, "refs/heads/side", stray)
    assert ws.memory.forget(text=WORD, yes=True).dropped_refs == ["refs/heads/side"]
    assert_erased(ws, WORD)
    assert ws.git("rev-parse", "mine") == ws.git("rev-parse", "main~")


def test_changes_that_main_has_lost_are_not_dropped_along_with_it(ws):
    ws.memory.wal(FACT)
    ws.memory.wal("Stranded")
    ws.git("update-ref", "refs/heads/main", "main~")
    with pytest.raises(StorageFault, match="not on the branch"):
        ws.memory.forget(text=WORD, yes=True)
    ws.owner.check(repair=True)
    ws.memory.forget(text=WORD, yes=True)
    assert "wal: Stranded" in ws.git("log")


def test_large_folders_and_long_chains_of_versions_are_rewritten_exactly(ws):
    for number in range(150):
        ws.write(f"memory/n{number}.md", f"note {number} {WORD if number % 9 == 0 else ''}\n" * 30)
    ws.memory.snapshot()
    for number in range(60):
        ws.append("memory/n9.md", f"line {number}\n")
        ws.record(f"memory/m{number}.md", "new\n")
    expected = ws.git("log", "-p", "--format=%s").replace(WORD, MARK)
    ws.memory.forget(text=WORD, yes=True)
    rewritten = ws.git("log", "-p", "--format=%s", "main~")
    assert [x for x in rewritten.split("\n") if not x.startswith("index ")] == [
        x for x in expected.split("\n") if not x.startswith("index ")
    ]
    assert_erased(ws, WORD)


def test_what_is_written_while_it_waits_is_kept_and_erased_from(ws):
    entry = ws.memory.wal(FACT, type="decision")

    def meanwhile(_):
        ws.memory.wal("Written meanwhile")
        ws.memory.distill_approve(ws.memory.distill_propose(to="MEMORY.md").id, by="Ada")
        return True

    Memory(ws.root, ask=meanwhile).forget(entry=entry.id)
    assert_erased(ws, WORD)
    assert ws.read("MEMORY.md") == "- Written meanwhile.\n"


def test_parallel_writers_and_erasures_lose_nothing(ws):
    ws.memory.wal(FACT)
    ws.memory.wal("Another quagga thing")
    logged, done = [], []
    work = [
        lambda: logged.extend(ws.memory.wal(f"Parallel {n}").id for n in range(25)),
        lambda: done.append(ws.spawn("forget", "--text", WORD, "--yes")),
        lambda: done.append(ws.spawn("forget", "--text", "quagga", "--yes")),
    ]
    threads = [threading.Thread(target=job) for job in work]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert [(ran.code, ran.err) for ran in done] == [(0, "")] * 2 and len(logged) == 25
    assert all(i in ws.read(SESSION_FILE) and f"wal/{i}" in tags(ws) for i in logged)
    assert_erased(ws, WORD)
    assert_erased(ws, "quagga")


def test_a_kill_at_any_step_leaves_it_undone_or_done(ws, tmp_path):
    ws.share(FACT)
    ws.memory.wal("Kept entry")
    subprocess.run(["cp", "-a", ws.root, tmp_path / "saved"], check=True)
    outcomes = set()
    for step in range(1, 200, int(os.environ.get("KILL_STRIDE", "9"))):
        was_killed = killed_at(step, lambda: ws.memory.forget(text=WORD, yes=True))
        assert ws.memory.verify().alarms == 0
        is_done = ws.git("log", "-1", "--format=%s").startswith("forget")
        outcomes.add(is_done)
        if is_done:
            assert_erased(ws, WORD)
        else:
            assert FACT in ws.read("MEMORY.md")
            ws.git("fsck", "--strict")
        assert "Kept entry" in ws.read(SESSION_FILE)
        assert len(tags(ws)) == int(ws.git("rev-list", "--count", "main"))
        if not was_killed:
            break
        subprocess.run(["rm", "-rf", ws.root], check=True)
        subprocess.run(["cp", "-a", tmp_path / "saved", ws.root], check=True)
    assert outcomes == {True, False} and not was_killed


@pytest.mark.parametrize("is_earlier", [True, False])
def test_a_short_line_of_the_same_words_stays(ws, is_earlier):
    twin = "# Notes\n## Go\n- Use tabs.\n## Make\n- Keep it short.\n"
    ws.record("MEMORY.md", twin if is_earlier else twin.replace("- Use tabs.\n", ""))
    entry = ws.memory.wal("Use tabs", type="constraint")
    ws.memory.distill_approve(ws.memory.distill_propose().id, by="Ada")
    distilled = "" if is_earlier else "- Use tabs.\n"  # a line that is there is not added again
    ws.record("MEMORY.md", f"{twin}{distilled}- Later\n")
    ws.append("MEMORY.md", "- Not recorded\n")
    result = ws.memory.forget(entry=entry.id, yes=True)
    assert ws.read("MEMORY.md") == f"{twin}- Later\n- Not recorded\n"
    assert ws.git("log", "-p", "--", "MEMORY.md").count("+- Use tabs.") == 1
    assert "The same words stand in 1 file" in result.warnings[0]


def test_recover_does_not_offer_a_message_with_the_erased_text(ws, tmp_path):
    said = ["The spare key is under the blue gnome.", "The bins go out on Monday."]
    talk = tmp_path / "talk.jsonl"
    talk.write_text("".join(json.dumps({"role": "user", "content": x}) + "\n" for x in said))
    memory = Memory(ws.root, transcript=talk)
    memory.forget(text="blue gnome", yes=True)
    for recovered in (memory.recover(), memory.recover(no_limit=True)):
        assert [message.text for message in recovered.messages] == said[1:]
        assert recovered.warnings == ["Left out: 1 message with text that was erased."]
