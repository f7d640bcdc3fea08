"""Counting tokens without a tokenizer. The estimate errs high, so that a budget is never overrun."""

# In twentieths of a token, by UTF-8 byte: a letter or space is a quarter, a digit or sign most of
# one, and a character of two, three or four bytes (Cyrillic, CJK, emoji) is 0.8, 1.6 or 3.
_WEIGHTS = bytes(
    (5 if chr(byte).islower() or byte == 32 else 8 if chr(byte).isupper() else 14)
    if byte < 0x80
    else (0 if byte < 0xC0 else 16 if byte < 0xE0 else 32 if byte < 0xF0 else 60)
    for byte in range(256)
)


def tokens(text: str) -> int:
    return -(-sum(text.encode("utf-8", "replace").translate(_WEIGHTS)) // 20)


def clip(text: str, budget: int) -> str:
    """As much of ``text`` as fits, ending at a sentence or a word where it can."""
    if len(text) <= budget * 4 and tokens(text) <= budget:
        return text
    kept = text[: max(budget, 0) * 4]
    while kept and (cost := tokens(kept) + 2) > budget:
        kept = kept[: min(len(kept) - 1, len(kept) * budget // cost)]
    sentence = max(kept.rfind(". "), kept.rfind("。"))
    if sentence > len(kept) * 0.6:
        return kept[: sentence + 1]
    word = kept.rfind(" ")
    return (kept[:word] if word > len(kept) * 0.6 else kept).rstrip(" ,;:-") + "…"
