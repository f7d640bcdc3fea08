"""Finding the thread that a prompt such as "continue the VAT work" asks to go on with."""

from byheart.cards.ready_lines import ThreadRow
from byheart.index.reader import View
from byheart.search import recall_policy
from byheart.search.recall_policy import Question
from byheart.text.topics import topic_terms
from byheart.text.words import terms_of

_MOST_TERMS = 6  # a prompt with more gives a new task
_GOING_ON = terms_of(
    """carry pick resume keep going leave left stop stopped return thread task stuff feature session conversation
    yesterday earlier previous time week morning night weiter mach mache machen arbeit continua sigue seguir trabajo
    reprends reprendre travail продолжи продолжим продолжай работу 続き 続 再開 作業 継続 继续 接着 工作 이어서 계속 하자"""
)


def thread_meant(view: View, question: Question) -> ThreadRow | None:
    """The thread that has all of the prompt's words for its subject: this project's, and an open one, if several do."""
    words = " ".join(recall_policy.words_of(question.prompt))
    terms = topic_terms(words) - _GOING_ON - terms_of(" ".join([*question.names, *recall_policy.AGENTS]))
    terms = {term for term in terms if not term.endswith("+")}  # roots come with their words
    if not 0 < len(terms) <= _MOST_TERMS:
        return None
    threads = [
        thread for thread in view.threads_with(sorted(terms)) if question.session_id not in thread.sessions
    ]
    projects = view.cards({thread.entity for thread in threads})
    meant = [card.id for card in question.subjects[:1] or filter(None, [view.here])]
    if meant:
        threads = [thread for thread in threads if thread.entity in meant]
    elif not question.is_in_the_midst:  # outside any project, only what is open is likely to be meant
        threads = [thread for thread in threads if thread.is_open and not projects[thread.entity].muted]
    else:
        return None
    if question.is_in_the_midst:
        threads = [thread for thread in threads if thread.is_open]
    return min(threads, key=lambda thread: not thread.is_open, default=None)
