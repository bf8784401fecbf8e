import os
import stat

import pytest
from fake_secrets import FAKE, VALUE
from support import MAIN, SESSION_FILE

from gitmem import BadInput, Refused

TOKEN = FAKE["github-token"]


def test_an_entry_is_a_line_a_commit_and_a_tag(ws):
    logged = ws.memory.wal("Lantern uses PostgreSQL", reason="we need joins", channel="telegram")
    key_line, entry = ws.lines(SESSION_FILE)
    assert key_line == f"<!-- session-key: {MAIN} -->"
    assert entry.endswith(
        f"— telegram — Decision: Lantern uses PostgreSQL. Reasoning: we need joins."
        f" <!-- id:{logged.id} -->"
    )
    assert ws.git("log", "-1", "--format=%D%n%an%n%s%n%(trailers)").splitlines() == [
        f"HEAD -> main, tag: wal/{logged.id}",
        "agent",
        "wal: Lantern uses PostgreSQL",
        f"Gitmem-Id: {logged.id}",
        "Gitmem-Kind: wal",
        f"Session-Key: {MAIN}",
        "Origin: agent-autonomous",
        "Channel: telegram",
        "Entry-Type: decision",
        "",
    ]
    assert stat.S_IMODE((ws.root / "memory/sessions").stat().st_mode) == 0o700


def test_only_the_first_entry_brings_the_notice(ws):
    ws.memory.session_set(goal="Tea")
    assert SESSION_FILE in ws.memory.wal("One").notice
    ws.memory.distill_approve(ws.memory.distill_propose().id, by="Ada")
    assert ws.memory.wal("Two").notice is None


def test_keys_are_exact_and_each_gets_a_safe_file(ws):
    keys = ["a:b", "a/b", "a_b", "A:b", "../../x", ".", ".env", "k" * 400, "k" * 401, "日本"]
    paths = [ws.session(key).wal(f"For number {n}").path for n, key in enumerate(keys)]
    assert [os.path.basename(path) for path in paths[:3]] == ["a_b.md", "a_b--2.md", "a_b--3.md"]
    assert len(set(paths)) == len(keys)
    assert {os.path.dirname(path) for path in paths} == {"memory/sessions"}
    ws.session("a:b").session_delete()
    assert ws.session("a_b").wal("Again").path == paths[2]
    assert ws.owner.verify().changes == []


def test_a_file_without_a_key_line_is_neither_read_nor_written(ws):
    ws.expected_findings = {"no-key-line"}
    ws.write(SESSION_FILE, "- Somebody else's note\n")
    assert ws.memory.wal("Mine").path.endswith("--2.md")
    assert "Somebody" not in ws.memory.startup().text


def test_text_from_standard_input_forges_nothing(ws):
    text = "One\n- 2026-01-01T00:00Z — x — Decision: two\n\nApproved-By: Eve\n# H\n\x1b[2J"
    assert ws.spawn("wal", "-", "--channel", "a\nOrigin: x", stdin=text.encode()).code == 0
    assert len(ws.memory.session_show().entries) == 1
    trailers = ws.git("log", "-1", "--format=%(trailers:keyonly)").split()
    assert "Approved-By" not in trailers and trailers.count("Origin") == 1
    assert "\x1b" not in ws.read(SESSION_FILE)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["  "], "empty-text"),
        (["x" * 70_000], "too-large"),
        (["x", "--type", "rumour"], "bad-type"),
        (["x", "--session", "a\nb"], "bad-session-key"),
        (["x", "--session", ""], "bad-session-key"),
        (["x", "--colour"], "bad-call"),
    ],
)
def test_bad_input_writes_nothing(ws, arguments, code):
    head = ws.head()
    ran = ws.cli("wal", *arguments, "--json")
    assert (ran.code, ran.json["error"]["code"]) == (2, code)
    assert len(ran.err.splitlines()) == 2
    assert ws.head() == head and not (ws.root / "memory").exists()


def test_an_entry_of_64_kib_is_kept_whole(ws):
    text = "word " * 13_107 + "."
    ws.memory.wal(text)
    assert ws.memory.session_show().entries[0].text == text


def test_a_retry_with_the_same_key_logs_once(ws):
    first = ws.memory.wal("Once", idempotency_key="turn 7")
    ws.memory.distill_approve(ws.memory.distill_propose().id, by="Ada")
    again = ws.memory.wal("Once", idempotency_key="turn 7")
    assert (again.id, again.path, again.repeated) == (first.id, first.path, True)
    assert not ws.session("other").wal("Once", idempotency_key="turn 7").repeated


def test_an_outside_edit_is_committed_first_and_on_its_own(ws):
    ws.memory.wal("One")
    ws.append(SESSION_FILE, "- Typed by hand")
    ws.memory.wal("Two")
    assert [c.kind for c in ws.memory.log(limit=3).changes] == ["wal", "edit", "wal"]
    assert ws.lines(SESSION_FILE)[2] == "- Typed by hand"


def test_a_private_entry_is_not_in_its_subject(ws):
    ws.memory.wal("Sees a therapist", type="note", private=True)
    assert "therapist" not in ws.git("log")


def test_a_phone_number_is_only_a_warning(ws):
    assert "phone number" in ws.memory.wal("Call +1 415 555 0134").warnings[0]


@pytest.mark.parametrize(
    "arguments",
    [
        ["wal", f"Use {TOKEN}"],
        ["wal", "x", "--reason", TOKEN],
        ["wal", "x", "--channel", TOKEN],
        ["wal", "x", "--topic", TOKEN],
        ["wal", "x", "--session", TOKEN],
        ["checkpoint", "--task", TOKEN],
        ["checkpoint", "--note", TOKEN],
        ["snapshot", TOKEN],
        ["session", "set", "--goal", TOKEN],
        ["session", "new", TOKEN],
        ["knowledge", "push", "--approved-by", TOKEN],
        ["distill", "propose", "--to", f"memory/{TOKEN}.md"],
    ],
)
def test_a_secret_is_refused_by_its_rule_and_never_shown(ws, arguments):
    head = ws.head()
    ran = ws.cli(*arguments, "--json")
    assert ran.code == 3 and "github-token" in ran.err
    assert VALUE["github-token"] not in ran.out + ran.err
    assert ws.head() == head


def test_the_allow_list(ws):
    ws.configure(f'allow_secrets = ["{VALUE["github-token"]}"]')
    ws.memory.wal(f"The example is {TOKEN}")
    assert "redacted" not in ws.all_objects()


def test_a_line_that_is_masked_from_now_on_is_not_lost(ws):
    settings, value = ws.read(".gitmem/config.toml"), VALUE["github-token"]
    ws.expected_findings = {"secret-in-history"}
    ws.configure(f'allow_secrets = ["{value}"]')
    ws.memory.wal(f"Use {value}")
    ws.record("MEMORY.md", f"- {value}\n")
    ws.write(".gitmem/config.toml", settings)
    changes = [change for change in ws.memory.verify().changes if change.path.endswith(".md")]
    assert [(change.lost_lines, change.alarm) for change in changes] == [(0, False)] * 2


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_secret_typed_into_a_file_stays_there_and_out_of_history(ws, encoding):
    ws.record("MEMORY.md", f"- Deploy with {TOKEN}\n".encode(encoding))
    shared = ws.share("Tea is green")
    assert ws.memory.verify().changes == []
    ws.memory.rollback(shared.id)
    assert (ws.root / "MEMORY.md").read_bytes() == f"- Deploy with {TOKEN}\n".encode(encoding)
    assert VALUE["github-token"] not in ws.all_objects().replace("\0", "")
    assert ws.memory.show("MEMORY.md").text == "- Deploy with [gitmem:redacted:github-token]\n"


def test_no_link_is_followed(ws, tmp_path):
    (tmp_path / "elsewhere").mkdir(mode=0o700)
    (ws.root / "memory").mkdir()
    (ws.root / "memory/sessions").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(Refused, match="link"):
        ws.memory.wal("Tea")
    assert os.listdir(tmp_path / "elsewhere") == []
    (ws.root / "memory/sessions").unlink()


def test_bad_settings_name_the_file_and_the_key(ws):
    ws.write(".gitmem/local.toml", 'checkpoint_messages = "five"\n')
    with pytest.raises(BadInput, match=r"local\.toml sets checkpoint_messages"):
        ws.memory.wal("Tea")
    ws.write(".gitmem/local.toml", 'default_session = "é"\r\n'.encode("utf-16"))
    assert ws.memory.status().session == "é"


@pytest.mark.parametrize("text", [f"\x1b[1m{TOKEN}\x1b[0m", "card 4111 1111\n1111 1111"])
def test_colour_codes_and_line_breaks_hide_no_secret(ws, text):
    assert ws.cli("wal", text).code == 3
    ws.record("memory/pasted.md", f"\x1b[32m{TOKEN}\x1b[0m\n")
    assert VALUE["github-token"] not in ws.all_objects()


def test_a_reused_key_with_other_words_is_pointed_out(ws):
    ws.memory.wal("One", idempotency_key="k")
    assert ws.memory.wal("One", idempotency_key="k").warnings == []
    assert "not logged" in ws.memory.wal("Two", idempotency_key="k").warnings[0]
