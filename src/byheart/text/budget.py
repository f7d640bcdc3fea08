"""Counting tokens without a tokenizer. The estimate errs high, so that a budget is never overrun."""

_PARTS_OF_A_TOKEN = 20
_MOST_CHARACTERS_A_TOKEN = 4
_ELLIPSIS_TOKENS = 2
_LEAST_KEPT = 0.6  # of what fits, when a cut goes back to the end of a sentence or a word


# What each byte of UTF-8 costs, in twentieths of a token. A longer character is paid for by its first byte.
_COSTS = (
    bytes([14]) * 32  # control characters
    + bytes([5])  # the space
    + bytes([14]) * 32  # signs and digits
    + bytes([8]) * 26  # capitals
    + bytes([14]) * 6
    + bytes([5]) * 26  # small letters
    + bytes([14]) * 5
    + bytes([0]) * 64  # the bytes after the first
    + bytes([16]) * 32  # a character of two bytes, as in Cyrillic
    + bytes([32]) * 16  # of three, as in CJK
    + bytes([60]) * 16  # of four, as an emoji
)


def tokens(text: str) -> int:
    """About how many tokens a model makes of ``text``, rounded up."""
    cost = sum(text.encode("utf-8", "replace").translate(_COSTS))
    return (cost + _PARTS_OF_A_TOKEN - 1) // _PARTS_OF_A_TOKEN


def clip(text: str, budget: int) -> str:
    """As much of ``text`` as fits in ``budget`` tokens, ending at a sentence or a word where it can."""
    if len(text) <= budget * _MOST_CHARACTERS_A_TOKEN and tokens(text) <= budget:
        return text
    kept = _start_that_fits(text, budget)
    sentence_end = max(kept.rfind(". "), kept.rfind("。"))
    if sentence_end > len(kept) * _LEAST_KEPT:
        return kept[: sentence_end + 1]
    word_end = kept.rfind(" ")
    if word_end > len(kept) * _LEAST_KEPT:
        kept = kept[:word_end]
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
