"""Words, in any script: where they end, and which are too common to tell texts apart."""

from __future__ import annotations

MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august"),
    *("september", "october", "november", "december"),
)
_COMMON = {
    "English": """a about after again all also am an and any anything are aren as at be because
        been before being both but by can could couldn d did didn do does doesn doing don during
        each for from had has have having he her here hers herself him himself his how i if in into
        is isn it its just kind ll m many me might more most much my myself no nor not now of off
        ok okay on one only or other our ours out over please re s she should so some something
        such t than thank thanks that the their them themselves then there these they this those
        through to too up us ve very was wasn we were what when where whether which while who whom
        whose why will with would yes you your yours""",
    "German": """auf das dem den der des ein eine einen für haben ich ist mit nicht sind und von
        wann warum welche welcher wer wie wir wo zu""",
    "French": "avec ce dans de des du elle est et il je la le les nous où pour qu quand que quel"
    " quelle qui sont sur un une",
    "Spanish and Portuguese": """como cómo con cuál cuándo da del dónde el em en es las los não
        onde os para por qual quando qué quién se uma una y é""",
    "Russian": "а в во вы где да для и из к как какая какой когда кто мы на не о по с у что это я",
    "Chinese": """什么 怎么 哪个 哪些 哪里 多少 是什 是哪 是多 我们 你们 他们 这个 那个 一个 一下
        可以 没有 是不 不是 请问 的是 帮我 谢谢 你好 好的 的 了 吗 呢 是 我 你""",
}
COMMON_WORDS = frozenset(word for words in _COMMON.values() for word in words.split())


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def is_unspaced(character: str) -> bool:
    """Thai, Chinese and Japanese put no space between words; Korean none before its endings."""
    return (
        "\u0e00" <= character <= "\u0e7f"
        or "\u3040" <= character <= "\u9fff"
        or "\uac00" <= character <= "\ud7af"
    )


class _WordEnds(dict[int, str]):
    """For `str.translate`: a blank for all that is in no word, and a mark around unspaced text."""

    def __missing__(self, code: int) -> str:
        character = kept = chr(code)
        if is_unspaced(character) and character != "・":
            kept = f"\0{character}\0"
        elif not character.isalnum():
            kept = " "
            if not character.isascii():
                from unicodedata import category

                # In many scripts a vowel is a mark on its consonant.
                kept = character if category(character) in ("Mn", "Mc") else " "
        self[code] = kept
        return kept


_WORD_ENDS = _WordEnds()


def bare_words(text: str) -> list[str]:
    """The runs of letters and digits. Of unspaced text, each two characters in a row."""
    spaced = text.translate(_WORD_ENDS)
    if "\0" not in spaced:
        return spaced.split()
    words = []
    for run in spaced.replace("\0\0", "").replace("\0", " ").split():
        if is_unspaced(run[0]) and len(run) > 2:
            pairs = [run[start : start + 2] for start in range(len(run) - 1)]
            # In Japanese, a pair of hiragana is nearly always grammar.
            words += [p for p in pairs if not "\u3040" <= min(p) <= max(p) < "\u30a0"] or pairs
        else:
            words.append(run)
    return words
