"""A prompt, or a part of a long one, as the matcher looks at it."""

from byheart.text import grammar
from byheart.text.spelling import tokenize
from byheart.text.word_frequency import WORDS


class Prompt:
    def __init__(self, text: str, pasted: list[tuple[int, int]]) -> None:
        self.text = text
        self.tokens = tokenize(text)
        self._pasted = pasted
        self.prose = (
            [token for token in self.tokens if not self.is_pasted(token.start)] if pasted else self.tokens
        )
        self.english = self._is_english()

    def is_pasted(self, position: int) -> bool:
        for start, end in self._pasted:  # noqa: SIM110 - a generator is slower, and this runs for each word
            if start <= position < end:
                return True
        return False

    def _is_english(self) -> bool:
        english = foreign = 0.0
        for token in self.prose[:40]:
            key = token.key
            if key in grammar.FUNCTION_WORDS:
                english += 1 if len(key) > 2 else 0.5
            elif not key.isascii():
                foreign += 1 if len(key) > 1 else 0.4
            elif key.isalpha() and (word := WORDS[key]).foreign and not word.capitalised:
                foreign += 1
            elif not self.text[token.start : token.end].isascii():
                foreign += 0.5  # accents
        return foreign <= max(english, 1)
