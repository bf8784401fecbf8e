import pytest

from gitmem.store.settings import load, with_value


@pytest.mark.parametrize(
    ("before", "key", "value", "after"),
    [
        (None, "guard", "all", b'guard = "all"\n'),
        (b"# caf\xe9\r\nformat=1", "guard", "all", b'# caf\xe9\r\nformat=1\r\nguard = "all"\r\n'),
        (b'guard = "off"  # mine\n', "guard", "all", b'guard = "all"  # mine\n'),
        (b'exclude = [\n  "a",\n]\n# end\n', "exclude", ["b"], b'exclude = ["b"]\n# end\n'),
        (b'format = 1\nguard = "all"\n', "guard", None, b"format = 1\n"),
        (b"format = 1\n", "guard", None, b"format = 1\n"),
    ],
)
def test_one_setting_changes_and_the_other_bytes_stay(before, key, value, after):
    assert with_value(before, key, value) == after


def test_a_key_in_a_table_is_not_ours():
    after = with_value(b'[later]\nguard = "x"\n', "guard", "all")
    assert load(after).guard == "all" and after.endswith(b'[later]\nguard = "x"\n')


@pytest.mark.parametrize("name", ['a "b" \\ c', "抹茶 🍵", "a\x7f\x1b\nb", "caf\udce9"])
def test_any_text_reads_back(name):
    assert load(with_value(b"", "exclude", [name])).exclude == [name]
