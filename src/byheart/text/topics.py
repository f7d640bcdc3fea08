"""What a short text is about. This runs in the hook, so it does without ``re``."""

from byheart.text import words

_SHORTEST_HASH = 6  # characters, once a stemmer has taken its last "e"

# What is said around any work, whatever it is about.
_CHORES = words.ROUTINE | words.terms_of(
    """done complete finish finished ready summary overview context plan implementation step follow following
    open draft raise approve address comment feedback issue problem finding remote origin latest current local
    work working successful successfully success verify verification clean green failure attached log action
    great perfect good fine cool nice excellent awesome right correct understood noted thank sorry try
    start proceed apply proposed everything both rest new quick quickly thorough thoroughly carefully wip
    mainline feat chore
    完了 更新 確認 計画 完成 提交 推送 修复 计划 모든 대해 성공 내용 완료 확인 계획 진행 작업 해줘 요약 коммит готово исправь план"""
)
_DELIVERY = words.terms_of("commit push pr コミット プッシュ 提交 推送 커밋 푸시 коммит")


def only_hands_in(text: str) -> bool:
    """Whether a request is like "commit the docs": it has a subject of sorts, and is still only a chore."""
    return len(topic_terms(text)) <= 1 and not _DELIVERY.isdisjoint(words.terms_of(text))


def topic_terms(text: str) -> set[str]:
    """The terms that say what a text is about. Chores such as "commit and push" have none."""
    if "://" in text:
        text = " ".join([word for word in text.split() if "://" not in word])
    return {term for term in words.terms_of(text) - _CHORES if not _is_a_number(term)}


def terms_of_branch(branch: str) -> set[str]:
    """What a branch's name says of its work. Before a slash stands a person or a kind of change."""
    return topic_terms(branch.rpartition("/")[2].replace("-", " ").replace("_", " "))


def _is_a_number(term: str) -> bool:
    """Or a commit's hash."""
    if term.isalpha():
        return False
    digits = sum(map(str.isdigit, term))
    return 2 * digits >= len(term) or (
        digits > 0 and len(term) >= _SHORTEST_HASH and not term.strip("0123456789abcdef")
    )


def says_the_same(terms: set[str], other: set[str]) -> bool:
    """Whether ``other`` has most of ``terms``, so that the first text would add little to the second."""
    return 3 * len(terms & other) >= 2 * len(terms)
