"""Counting tokens without a tokenizer, and cutting a text to a number of them."""

_PARTS_OF_A_TOKEN = 20
_MOST_CHARACTERS_A_TOKEN = 5
_ELLIPSIS_TOKENS = 1
_LEAST_KEPT = 0.55  # of what fits, when a cut goes back to the end of a sentence, a clause or a word
_SENTENCE_ENDS = (". ", "! ", "? ", "。", "！", "？")
_CLAUSE_ENDS = ("; ", ", ", ": ", " - ", " – ", " — ", " (", "、", "，", "；", "：", "（")

# What each byte of UTF-8 costs, in twentieths of a token. A longer character is paid for by its first byte.
# The costs were fitted to the tokenizer o200k_base, and rounded up; ``benchmarks/tokens.py`` compares the two.
_COSTS = (
    bytes([14]) * 32  # control characters
    + bytes([4])  # the space
    + bytes([14]) * 15  # signs
    + bytes([17]) * 10  # digits
    + bytes([14]) * 7
    + bytes([6]) * 26  # capitals
    + bytes([14]) * 6
    + bytes([4]) * 26  # small letters
    + bytes([14]) * 5
    + bytes([0]) * 64  # the bytes after the first
    + bytes([18]) * 14  # Latin letters with accents, which break a word up
    + bytes([8]) * 2  # Greek
    + bytes([6]) * 4  # Cyrillic
    + bytes([8]) * 12  # Hebrew and Arabic
    + bytes([9])  # the scripts of India, and Thai
    + bytes([18]) * 2  # symbols
    + bytes([15])  # kana
    + bytes([17]) * 6  # Chinese characters
    + bytes([14]) * 4  # Hangul
    + bytes([23]) * 2  # wide signs
    + bytes([45]) * 16  # emoji
)


def tokens(text: str) -> int:
    """About how many tokens a model makes of ``text``, rounded up."""
    cost = sum(text.encode("utf-8", "replace").translate(_COSTS))
    return (cost + _PARTS_OF_A_TOKEN - 1) // _PARTS_OF_A_TOKEN


def clip(text: str, budget: int) -> str:
    """As much of ``text`` as fits in ``budget`` tokens, ending with a sentence, or else a clause or a word."""
    if len(text) <= budget * _MOST_CHARACTERS_A_TOKEN and tokens(text) <= budget:
        return text
    kept = _start_that_fits(text, budget)
    least = len(kept) * _LEAST_KEPT
    sentence_end = max(map(kept.rfind, _SENTENCE_ENDS))
    if sentence_end > least:
        return kept[: sentence_end + 1]
    for end in (max(map(kept.rfind, _CLAUSE_ENDS)), kept.rfind(" ")):
        if end > least:
            kept = kept[:end]
            break
    return kept.rstrip(" ,;:-") + "…"


def ends(text: str, length: int) -> str:
    """The first and the last ``length`` characters of a long text, with a line break between them."""
    return text if len(text) <= 2 * length else f"{text[:length]}\n{text[-length:]}"


def _start_that_fits(text: str, budget: int) -> str:
    kept = text[: max(budget, 0) * _MOST_CHARACTERS_A_TOKEN]
    while kept:
        cost = tokens(kept) + _ELLIPSIS_TOKENS
        if cost <= budget:
            break
        in_proportion = len(kept) * budget // cost
        kept = kept[: min(in_proportion, len(kept) - 1)]
    return kept
