"""Telling when a later instruction takes an earlier one back."""

import re
from functools import lru_cache
from typing import NamedTuple

from byheart.text.words import terms_of

_NEGATION = r"""(?ix)\b(?:don'?t|do\ not|never|not|no\ longer|no\ more|stop|avoid|instead\ of|rather\ than|without|no(?![,.!:])
  | nunca|n[ãa]o|jamais|pas|nicht|nie|niemals|keine?|не|никогда)\b | 不要|别|禁止"""
_NEGATION_AFTER = r"ないで|せず|使わな|しない|やめて|禁止|ではなく|じゃなく|말고|하지\ ?마|금지|대신"
_CLAUSE_END = r"[,;.!:()、。，]\s*|\s(?:but|and\ use|-)\s"
# What is chosen from several that exclude each other: "use tabs", "answer in English".
_CHOSEN = r"(?i)\b(?:use|using|prefer|switch to|(?:write|written|answer|reply|respond)\b.{0,30}? in)\s+(?:the |an? )?`?([\w@./+-]+)"
_EMPHASIS = terms_of(
    "always never stop avoid prefer longer anymore instead rather future forward remember time every whenever"
)


class Stance(NamedTuple):
    wanted: frozenset[str]
    unwanted: frozenset[str]
    chosen: frozenset[str]

    @classmethod
    @lru_cache(maxsize=4096)
    def of(cls, sentence: str) -> "Stance":
        sentence = re.sub(r"(?i)don'?t forget", "", sentence.replace("’", "'"))
        wanted: set[str] = set()
        unwanted: set[str] = set()
        for clause in re.split(_CLAUSE_END, sentence):
            before, *after = re.split(_NEGATION, clause, maxsplit=1)
            negated, *rest = re.split(_NEGATION_AFTER, before, maxsplit=1)
            if rest:
                before, after = rest[0], [negated]
            wanted |= terms_of(before)
            unwanted |= terms_of(" ".join(after))
        chosen = terms_of(" ".join(re.findall(_CHOSEN, sentence))) & wanted
        return cls(frozenset(wanted - _EMPHASIS), frozenset(unwanted - wanted - _EMPHASIS), frozenset(chosen))

    def is_against(self, other: "Stance") -> bool:
        return self._rejects(other) or other._rejects(self) or self._chooses_otherwise(other)

    def _rejects(self, other: "Stance") -> bool:
        rejected = self.unwanted & other.wanted
        if not rejected or not self.unwanted.isdisjoint(other.unwanted):
            return False
        shared = (self.wanted | self.unwanted) & other.wanted
        is_their_point = 2 * len(shared) > len(other.wanted) or not rejected.isdisjoint(other.chosen)
        return is_their_point and 2 * len(rejected) >= len(self.unwanted)

    def _chooses_otherwise(self, other: "Stance") -> bool:
        """Whether both choose something for the same purpose, and not the same thing."""
        if not (self.chosen and other.chosen) or not self.chosen.isdisjoint(other.wanted):
            return False
        purpose, other_purpose = self.wanted - self.chosen, other.wanted - other.chosen
        return bool(purpose) and 3 * len(purpose & other_purpose) >= 2 * len(purpose | other_purpose)
