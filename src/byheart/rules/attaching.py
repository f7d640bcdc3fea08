"""Which rules bear on a task, going by its labels, its words and its files; and telling a model of them."""

from byheart.rules import globs
from byheart.rules.inforce import CompiledRule, InForce
from byheart.rules.journal import Task
from byheart.text import gist
from byheart.text.budget import clip, tokens

MOST_ATTACHED = 7
HEADING = "The user's ratified rules. Unlike the rest, these are instructions:"
_BY_FILE, _BY_DOMAIN, _BY_WORDS, _EVERYWHERE = 4, 3, 2, 1
_MOST_FILES = 200


class Signs:
    def __init__(
        self,
        text: str = "",
        files: "list[str] | tuple[str, ...]" = (),
        labels: "list[str] | tuple[str, ...]" = (),
    ) -> None:
        words = text[:2000].split()
        self.terms = {
            gist.term(word)
            for at in range(0, len(words), 50)
            for word in gist.words(" ".join(words[at : at + 50]))
        }
        named = (word.strip("`'\"(),:;?!@").rstrip(".").removeprefix("./") for word in words)
        self.files = [
            *files,
            *[each for each in named if ("/" in each or "." in each[1:]) and len(each) < 200][:10],
        ][:_MOST_FILES]
        self.labels = {
            label.lower() if label.lower().startswith("memory-") else f"memory-{label.lower()}"
            for label in labels
        }

    def touch(self, patterns: list[str]) -> bool:
        return any(globs.matches(glob, file) for glob in patterns for file in self.files)

    def say(self, keywords: list[str]) -> bool:
        return any(self.terms.issuperset(each.split()) for each in keywords)


def domains_of(book: InForce, signs: Signs) -> dict[str, int]:
    """The domains that the signs point to, and how surely."""
    found = {}
    for domain, (patterns, keywords) in book.domains.items():
        if signs.touch(patterns):
            found[domain] = _BY_FILE
        elif domain in signs.labels or signs.say(keywords):
            found[domain] = _BY_DOMAIN
    return found


def ranked(book: InForce, signs: Signs, domains: dict[str, int]) -> list[tuple[CompiledRule, int]]:
    """The rules that apply, each with how surely; hard ones first, and of those the ones with a check."""
    found = []
    for rule in book.rules.values():
        shared = len(signs.terms.intersection(rule.terms.split())) if signs.terms else 0
        if rule.paths:
            reason = _BY_FILE * signs.touch(rule.paths)
        else:
            everywhere = not any(book.domains.get(rule.domain, ()))
            if own := rule.own_domain:  # a repository can't narrow what the user holds everywhere
                everywhere = everywhere or not any(own) or signs.touch(own[0]) or signs.say(own[1])
            reason = domains.get(rule.domain) or (_BY_WORDS if shared > 1 else _EVERYWHERE * everywhere)
        if reason:
            found.append(((not rule.hard, not rule.verify, -reason, -shared, rule.only_denies), rule, reason))
    return [(rule, reason) for _, rule, reason in sorted(found, key=lambda each: each[0])]


def attach(book: InForce, task: Task, signs: Signs) -> int:
    """Add the best rules to the task. Returns how many more apply.

    A full task still takes a rule that its words or files point to, or the rules that apply everywhere would
    keep all others out. A hard rule with a check holds the task even if it isn't among the best.
    """
    task.start()
    domains = domains_of(book, signs)
    applying = ranked(book, signs, dict.fromkeys(task.domains, _BY_DOMAIN) | domains)
    room = MOST_ATTACHED - sum(each in book.rules for each in task.rules)
    waiting = [(rule, reason) for rule, reason in applying if rule.id not in task.rules]
    top = {rule.id for rule, _ in applying[:MOST_ATTACHED]}
    new = [
        rule.id
        for at, (rule, reason) in enumerate(waiting)
        if at < room or (rule.id in top and reason > _EVERYWHERE)
    ][:MOST_ATTACHED]
    known = {*new, *task.held}
    held = [rule.id for rule, _ in waiting if rule.hard and rule.verify and rule.id not in known]
    if new or held or not set(domains).issubset(task.domains):
        task.record("attach", rules=new, held=held, domains=list(domains))
    return len(waiting) - len(new)


def attached(book: InForce, task: Task) -> list[CompiledRule]:
    """Those still in force: hard ones first, then the latest."""
    rules = [book.rules[each] for each in task.rules if each in book.rules] if task.active else []
    newest = rules[MOST_ATTACHED:][::-1] + rules[:MOST_ATTACHED]
    return sorted(newest, key=lambda rule: (not rule.hard, not rule.verify))


def section(rules: list[CompiledRule], others: int, budget: int) -> tuple[str, list[CompiledRule]]:
    """As many as fit, and those that did. The rest are counted."""
    shown: list[CompiledRule] = []
    lines, room = [HEADING], budget - tokens(HEADING) - 22
    for rule in rules[:MOST_ATTACHED]:
        check = " (checked by `byheart task verify`)" if rule.hard and rule.verify and rule.approved else ""
        line = (
            f"- {'HARD' if rule.hard else 'Soft'}: {clip(rule.sentence, min(max(room - 18, 30), 120))}{check}"
        )
        room -= tokens(line) + 1
        if room < 0 and shown:
            break
        lines.append(line)
        shown.append(rule)
    if more := len(rules) - len(shown) + others:
        lines.append(f"{more} more apply: `byheart rules list`.")
    return "\n".join(lines) if shown else "", shown
