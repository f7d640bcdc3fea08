"""Which rules bear on a task, going by its labels, its words and its files; and telling a model of them."""

from byheart.rules import globs
from byheart.rules.inforce import CompiledRule, DomainScope, InForce
from byheart.rules.journal import Task
from byheart.text import gist
from byheart.text.budget import clip, tokens

MOST_ATTACHED = 7
HEADING = "The user's ratified rules. Unlike the rest, these are instructions:"
# How surely a rule or a domain applies.
_BY_FILE, BY_DOMAIN, _BY_WORDS, _EVERYWHERE, _NOT_AT_ALL = 4, 3, 2, 1, 0
_MOST_FILES = 200
_MOST_NAMED_FILES = 10
_WORDS_AT_A_TIME = 50  # ``gist.words`` reads only the start of a text


class Signs:
    """What shows which rules bear on some work: its terms, its files and its labels."""

    def __init__(
        self,
        text: str = "",
        files: "list[str] | tuple[str, ...]" = (),
        labels: "list[str] | tuple[str, ...]" = (),
    ) -> None:
        words = text[:2000].split()
        keys = set()
        for at in range(0, len(words), _WORDS_AT_A_TIME):
            keys.update(gist.words(" ".join(words[at : at + _WORDS_AT_A_TIME])))
        self.terms = {gist.term(key) for key in keys}
        self.files = (list(files) + _named_files(words))[:_MOST_FILES]
        self.labels = {"memory-" + label.lower().removeprefix("memory-") for label in labels}

    def touch(self, patterns: list[str]) -> bool:
        return any(globs.matches(glob, file) for glob in patterns for file in self.files)

    def say(self, keywords: list[str]) -> bool:
        return any(self.terms.issuperset(keyword.split()) for keyword in keywords)

    def are_within(self, scope: DomainScope) -> bool:
        return scope.is_everywhere or self.touch(scope.paths) or self.say(scope.keywords)


def _named_files(words: list[str]) -> list[str]:
    """The words that may be paths."""
    bare = [word.strip("`'\"(),:;?!@").rstrip(".").removeprefix("./") for word in words]
    paths = [word for word in bare if ("/" in word or "." in word[1:]) and len(word) < 200]
    return paths[:_MOST_NAMED_FILES]


def domains_of(book: InForce, signs: Signs) -> dict[str, int]:
    """The domains that the signs point to, and how surely."""
    found = {}
    for domain, scope in book.domains.items():
        if signs.touch(scope.paths):
            found[domain] = _BY_FILE
        elif domain in signs.labels or signs.say(scope.keywords):
            found[domain] = BY_DOMAIN
    return found


def ranked(book: InForce, signs: Signs, domains: dict[str, int]) -> list[tuple[CompiledRule, int]]:
    """The rules that apply, each with how surely; hard ones first, and of those the ones with a check."""
    sureness = {}
    order = {}
    for rule in book.rules.values():
        shared_terms = len(signs.terms.intersection(rule.terms.split())) if signs.terms else 0
        sureness[rule] = _how_surely(book, rule, signs, domains, shared_terms)
        if sureness[rule]:
            order[rule] = (not rule.hard, not rule.verify, -sureness[rule], -shared_terms, rule.only_denies)
    return [(rule, sureness[rule]) for rule in sorted(order, key=order.__getitem__)]


def _how_surely(
    book: InForce, rule: CompiledRule, signs: Signs, domains: dict[str, int], shared_terms: int
) -> int:
    if rule.paths:
        return _BY_FILE if signs.touch(rule.paths) else _NOT_AT_ALL
    if rule.domain in domains:
        return domains[rule.domain]
    if shared_terms > 1:
        return _BY_WORDS
    scope = book.domains.get(rule.domain)
    if not scope or scope.is_everywhere:
        return _EVERYWHERE
    # A repository can't narrow what the user holds everywhere.
    if rule.own_scope and signs.are_within(rule.own_scope):
        return _EVERYWHERE
    return _NOT_AT_ALL


def attach(book: InForce, task: Task, signs: Signs) -> int:
    """Add the best rules to the task. Returns how many more apply.

    A full task still takes a rule that its words or files point to, or the rules that apply everywhere would
    keep all others out. A hard rule with a check holds the task even if it isn't among the best.
    """
    task.start()
    domains = domains_of(book, signs)
    applying = ranked(book, signs, dict.fromkeys(task.domains, BY_DOMAIN) | domains)
    room = MOST_ATTACHED - sum(rule_id in book.rules for rule_id in task.rules)
    waiting = [(rule, sureness) for rule, sureness in applying if rule.id not in task.rules]
    top = {rule.id for rule, _ in applying[:MOST_ATTACHED]}
    new = [
        rule.id
        for at, (rule, sureness) in enumerate(waiting)
        if at < room or (rule.id in top and sureness > _EVERYWHERE)
    ][:MOST_ATTACHED]
    known = {*new, *task.held}
    held = [rule.id for rule, _ in waiting if rule.hard and rule.verify and rule.id not in known]
    if new or held or not set(domains).issubset(task.domains):
        task.record("attach", rules=new, held=held, domains=list(domains))
    return len(waiting) - len(new)


def without_a_task(book: InForce, signs: Signs) -> tuple[list[CompiledRule], int]:
    """The rules that a task would be given for these signs, and how many more apply."""
    applying = [rule for rule, _ in ranked(book, signs, domains_of(book, signs))]
    return applying[:MOST_ATTACHED], len(applying[MOST_ATTACHED:])


def attached(book: InForce, task: Task) -> list[CompiledRule]:
    """The task's rules that are still in force: hard ones first, then the latest."""
    if not task.active:
        return []
    rules = [book.rules[rule_id] for rule_id in task.rules if rule_id in book.rules]
    first_ones, later_ones = rules[:MOST_ATTACHED], rules[MOST_ATTACHED:]
    return sorted(later_ones[::-1] + first_ones, key=lambda rule: (not rule.hard, not rule.verify))


def section(rules: list[CompiledRule], others: int, budget: int) -> tuple[str, list[CompiledRule]]:
    """The text that tells of as many rules as fit, and those that did. The rest, and ``others``, are counted."""
    shown: list[CompiledRule] = []
    lines = [HEADING]
    room = budget - tokens(HEADING) - 22  # for the last line
    for rule in rules[:MOST_ATTACHED]:
        line = _line(rule, room)
        room -= tokens(line) + 1
        if room < 0 and shown:
            break
        lines.append(line)
        shown.append(rule)
    if not shown:
        return "", []
    left_out = len(rules) - len(shown) + others
    if left_out:
        lines.append(f"{left_out} more apply: `byheart rules list`.")
    return "\n".join(lines), shown


def _line(rule: CompiledRule, room: int) -> str:
    sentence = clip(rule.sentence, min(max(room - 18, 30), 120))
    if not rule.hard:
        return f"- Soft: {sentence}"
    if rule.verify and rule.approved:
        return f"- HARD: {sentence} (checked by `byheart task verify`)"
    return f"- HARD: {sentence}"
