"""Choosing the few passages of a ranking that are sent."""

from byheart.locations import digest
from byheart.passages import kinds
from byheart.passages.ranking import Fit
from byheart.passages.reading import Passage, Passages
from byheart.passages.telling import plain
from byheart.text.budget import tokens
from byheart.text.terms import encoded_words

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection

_FIRST = 2  # the best so many come before the last word
_MOST_READ = 20
_MOST_CHOSEN = 8
_TOKENS_OF_A_LABEL = 10
_TOKENS_OF_A_HEADING = 20
_LEAST_CLOSENESS = 0.3  # of the closest passage's
_CLOSE = 0.7  # likewise, for a passage that is sent because it is the latest
_OVERRULES = 1.5  # as a warning
_NEAR_COPY = 0.45  # of the longer one's words


def key_of(passage: Passage) -> str:
    """What a conversation remembers of a passage that it was sent."""
    return digest(passage.text)[:8]


def choose(
    passages: Passages, fits: list[Fit], all_fits: list[Fit], budget: int, told: "Collection[str]"
) -> list[Passage]:
    """The best that fit the budget, newest first. None if the conversation has had the very best already.

    The last word may be any of ``all_fits``.
    """
    closest = max([fit.closeness for fit in fits], default=0)
    touching = [fit for fit in fits if fit.closeness >= _LEAST_CLOSENESS * closest]
    # The last word on a subject may overrule all that was said before, so it has a place of its own.
    latest = _last_word([fit for fit in all_fits if fit.closeness >= _CLOSE * closest], all_fits)
    latest += _users_last_word(touching, fits[0].time)
    chosen: list[Passage] = []
    chosen_words: list[set[bytes]] = []
    for fit in dict.fromkeys(touching[:_FIRST] + latest + touching[_FIRST:_MOST_READ]):
        passage = passages.read(fit)
        if passage is None:
            continue
        if key_of(passage) in told:
            if not chosen:
                return []
            continue
        cost = tokens(plain(passage.text)) + _TOKENS_OF_A_LABEL
        if not any(other.source is passage.source for other in chosen):
            cost += _TOKENS_OF_A_HEADING
        words = set(encoded_words(passage.text.lower()))
        if cost <= budget and not any(_is_near_copy(words, other) for other in chosen_words):
            chosen.append(passage)
            chosen_words.append(words)
            budget -= cost
        if len(chosen) == _MOST_CHOSEN:
            break
    return sorted(chosen, key=lambda passage: (-passage.fit.time, -passage.fit.message, passage.fit.start))


def _last_word(on_the_subject: list[Fit], fits: list[Fit]) -> list[Fit]:
    """From the last conversation to take the subject up, the passage that is likeliest to settle it."""
    if not on_the_subject:
        return []
    last = max(on_the_subject, key=lambda fit: fit.time)
    beside = [fit for fit in fits if (fit.conversation, fit.document) == (last.conversation, last.document)]
    likeliest = max(beside, key=lambda fit: fit.score + fit.warning)
    # A decision may be taken back within the conversation, which a later commit then records.
    commits = [fit for fit in on_the_subject if fit.kind == kinds.COMMIT and fit.time > likeliest.time]
    return [*sorted(commits, key=lambda fit: -fit.time)[:1], likeliest]


def _users_last_word(touching: list[Fit], after: int) -> list[Fit]:
    """The best passage in which the user overrules something later on. It need not repeat all of the subject's words."""
    return [fit for fit in touching if fit.warning >= _OVERRULES and fit.time > after][:1]


def _is_near_copy(words: set[bytes], other: set[bytes]) -> bool:
    return len(words & other) > _NEAR_COPY * max(len(words), len(other))
