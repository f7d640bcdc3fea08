"""The look-up that every prompt gets. The evidence decides whether anything is said, and phrasing only adds weight."""

from byheart.passages import kinds
from byheart.passages.confidence import confidence
from byheart.passages.cues import Cues
from byheart.passages.ranking import Fit, Ranking, Scope
from byheart.passages.reading import Passages
from byheart.search import recall_policy
from byheart.search.recall_policy import Question, Recalled, counted
from byheart.text import words
from byheart.text.budget import ends

# For the passages. With the frame and the lines around them, an answer stays within about 700.
ANSWER_TOKENS = 670
WARNING_TOKENS = 375  # for a prompt that asks nothing

# What is added to the confidence, which has to reach zero.
_IN_THE_MIDST = -1.25  # of a conversation, where most prompts are about what has just been said
_ELSEWHERE = -2.0
_ELSEWHERE_FROM_NOWHERE = -0.5  # outside any project

_UNKNOWN_HERE = 0.25  # of a prompt's weight, before other projects are tried
_MOST_PROJECTS = 3
_END = 1000  # characters at each end of a prompt: more than is looked up, and few to search for hidden names
# A prompt that doesn't look like a question gets the passages that warn, or that hold nearly all of it.
_LEAST_WARNING = 1
_NEARLY_ALL = 0.9
_IN_THE_PERIOD = 2.0  # is added to a passage's score


class LookUp:
    def __init__(self, passages: Passages, question: Question, prompt: str) -> None:
        self._passages = passages
        self._question = question
        self._view = passages.view
        self.named = [self._view.project_of(card) for card in question.subjects[:_MOST_PROJECTS]]
        self.prompt = prompt
        here = [self._view.here] if self._view.here else []
        # Those that the prompt names, and this folder's.
        self.projects = list({card.uid: card for card in self.named + here}.values())
        self._scopes = {card: scope for card in self.projects if (scope := passages.scope_of(card.uid))}

    def cues(self, prompt: str) -> Cues:
        """A project's name is in few of its passages, and tells nothing about them."""
        question = self._question
        names = [card.name for card in self._scopes]
        names += [
            name for name, card in zip(question.names, question.subjects, strict=True) if card.name in names
        ]
        return Cues(prompt, " ".join(names))

    def recall(self, spans: list[tuple[int, int]]) -> Recalled | None:
        """The passages that answer the prompt or warn against it; None if none clearly does."""
        ranking = self._best_ranking()
        if ranking is None:
            return None
        fits = ranking.fits
        wants_answer = ranking.cues.asking or any(fit.error for fit in fits) or self._question.needs_search()
        for fit in fits:
            fit.score += _IN_THE_PERIOD * _is_within(fit, spans) + fit.warning * (not wants_answer)
        fits.sort(key=lambda fit: -fit.score)
        if not wants_answer:
            fits = [fit for fit in fits if fit.warning >= _LEAST_WARNING or fit.coverage >= _NEARLY_ALL]
            if not fits or _is_routine(ranking, self.prompt):
                return None
        return self._told(fits, ranking.fits, ANSWER_TOKENS if wants_answer else WARNING_TOKENS)

    def _told(self, fits: list[Fit], all_fits: list[Fit], budget: int) -> Recalled:
        from byheart.passages import choosing, telling  # most prompts find nothing to tell

        chosen = choosing.choose(self._passages, fits, all_fits, budget, self._question.told)
        if not chosen:
            return Recalled("", "nothing, as the conversation has it already", searched=True)
        text = telling.text_of(self._passages, chosen)
        outcome = counted(len(chosen), "passage")
        about = self._question.subjects[0].uid if self.named else ""
        return Recalled(text, outcome, searched=True, about=about, keys=list(map(choosing.key_of, chosen)))

    def _best_ranking(self) -> Ranking | None:
        cues = self.cues(self.prompt)
        if all(cue.term in words.ROUTINE for cue in cues.words) and not cues.errors:
            return None
        scopes = self._scopes.values()
        rankings = [self._ranking(cues, scope) for scope in scopes]
        # What the prompt names comes before this folder.
        best = next((ranking for ranking in rankings if self._confidence(ranking) >= 0), None)
        if best or any(ranking.unknown < _UNKNOWN_HERE for ranking in rankings):
            return best
        if not (cues.asking or cues.errors or self.named or self._question.needs_search()):
            return None  # another project's constraints say nothing against an order in this one
        everywhere = self._passages.everywhere()
        if everywhere.size == sum(scope.size for scope in scopes):
            return None
        # What was named may have been discussed in another folder, so here its name counts.
        ranking = self._ranking(Cues(self.prompt), everywhere)
        leaning = _ELSEWHERE if scopes else _ELSEWHERE_FROM_NOWHERE
        return ranking if self._confidence(ranking) + leaning >= 0 else None

    def _confidence(self, ranking: Ranking) -> float:
        question = self._question
        return (
            confidence(ranking, asks_of_the_past=question.needs_search())
            + _IN_THE_MIDST * question.is_in_the_midst
        )

    def _ranking(self, cues: Cues, scope: Scope) -> Ranking:
        return Ranking(self._passages.db, cues, scope, self._passages.visible)


def _is_routine(ranking: Ranking, order: str) -> bool:
    """Whether the user has given this very order several times. Once, it may have been tried and taken back."""
    orders = [fit for fit in ranking.fits if fit.kind == kinds.SAID and fit.end - fit.start < 2 * len(order)]
    return sum(fit.coverage >= _NEARLY_ALL for fit in orders) > 1


def _is_within(fit: Fit, spans: list[tuple[int, int]]) -> bool:
    return any(start <= fit.time < end for start, end in spans)


def look_up(passages: Passages, question: Question) -> Recalled | None:
    """What the history has for a prompt: a time's main pieces of work, or passages."""
    passages.leave_out(question.session_id, question.context_since)
    prompt = ends(question.prompt, _END)
    found = _look_up(passages, question, prompt)
    # The filter of hidden names is slow to load, and most prompts find nothing.
    allowed = passages.without_hidden_names(prompt) if found else prompt
    return found if allowed == prompt else _look_up(passages, question, allowed)


def _look_up(passages: Passages, question: Question, prompt: str) -> Recalled | None:
    look = LookUp(passages, question, prompt)
    spans: list[tuple[int, int]] = []
    if recall_policy.may_name_a_time(look.prompt):
        from byheart.search import dates  # it needs ``re`` and ``datetime``

        spans = dates.spans_in(look.prompt)
        if spans:
            from byheart.search import period_recall

            rest = look.cues(dates.without_times(look.prompt))
            if period_recall.only_asks_what_was_done(rest, question):
                return period_recall.work_of(passages, question, look.projects, spans)
    return look.recall(spans) if question.need != recall_policy.HANDOFF else None
