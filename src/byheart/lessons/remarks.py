"""The user's sentences that may be standing instructions, each with what its own conversation says for that."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from byheart.archive.conversations import StoredMessage
from byheart.knowledge import small_talk, turning_points
from byheart.lessons import wording
from byheart.model import Kind, Label
from byheart.text import prose
from byheart.text.topics import topic_terms

_LONGEST_TYPED = 1200  # characters. A longer prompt is mostly pasted, so only its ends are read.
_END = 300
_WHOLE = 170  # a prompt up to this length is quoted whole
_LONGEST_SENTENCE = 260

# What each circumstance adds to a sentence's weight.
_AT_A_REFUSAL = 1.0
_FOLLOWED = 0.5  # it put the agent right, which then went on working
_WRITTEN_DOWN = 1.25  # the agent then changed its instructions or its memory
_PROMISED = 1.5  # the agent answered that it would keep to it
_PASTED = -1.5

_PROMISES = r"""(?ix)\b(?:from\ now\ on|going\ forward|in\ (?:the\ )?future|next\ time|(?:i'?ll|i\ will)\ (?:remember|keep\ (?:that|this)\ in\ mind))\b
  | 今後は|以後|次から|앞으로는|以后我|今后"""
_MEMORY_FILE = r"/memor(?:y|ies)/.*\.md$|lessons\.md$"
_NOT_TYPED = r"^\s*(?:[|>#$<{\[]|\d+[:|]|at \w|[\w./-]+:\d)|[{};]\s*$|=>|\t|\*\* ?[-:]"

# Takes a program's text off a prompt.
OwnWords = Callable[[str], str]


class Remark(NamedTuple):
    """It is stored as a JSON array."""

    text: str
    time: int
    wording: float  # see ``wording.weight_of``
    circumstances: float
    is_a_reply: bool  # and not the conversation's first request
    is_a_refusal: bool
    was_taken_up: bool  # the agent wrote it down, or promised to keep to it


def find(messages: list[StoredMessage], own_words: OwnWords) -> list[Remark]:
    positions = [
        at for at, message in enumerate(messages) if message.kind == Kind.USER and not message.undone
    ]
    remarks: list[Remark] = []
    for position, end in zip(positions, [*positions[1:], len(messages)], strict=False):
        message = messages[position]
        if message.label != Label.ANSWER:
            remarks += _remarks_in(
                message, messages[position + 1 : end], own_words, is_first=position == positions[0]
            )
    return remarks


def _remarks_in(
    prompt: StoredMessage, turn: list[StoredMessage], own_words: OwnWords, *, is_first: bool
) -> Iterator[Remark]:
    text = own_words(prompt.text.strip())
    if not text or small_talk.is_small_talk(text) or small_talk.only_says_go_on(text):
        return
    taken_up = _WRITTEN_DOWN * _was_written_down(turn) + _PROMISED * _was_promised(turn)
    if len(text) > _LONGEST_TYPED:
        taken_up = 0
    weight = taken_up + _PASTED * (len(text) > _LONGEST_TYPED)
    if prompt.label == Label.REFUSAL:
        weight += _AT_A_REFUSAL
    elif not is_first and turning_points.users_corrections(text, opening=False):
        weight += _FOLLOWED * any(message.kind in (Kind.EDIT, Kind.COMMAND) for message in turn)
    for sentence in _sentences(text):
        worded = wording.weight_of(sentence)
        if topic_terms(sentence) or worded >= wording.LASTING.weight or _is_about_process(sentence):
            yield Remark(
                sentence,
                prompt.time,
                worded,
                weight,
                not is_first,
                prompt.label == Label.REFUSAL,
                taken_up > 0,
            )


def _is_about_process(sentence: str) -> bool:
    """Such as "no verify", whose words are all a chore's."""
    return wording.has(wording.ORDERS, sentence) and len(sentence.split()) > 1


def _was_written_down(turn: list[StoredMessage]) -> bool:
    """In a large piece of work, the instruction file is only one of many that change."""
    files = {
        file
        for message in turn
        if message.kind == Kind.EDIT and message.ok != 0
        for file in message.text.split("\n")
    }
    instructions = [
        file for file in files if re.search(wording.INSTRUCTION_FILES, file) or re.search(_MEMORY_FILE, file)
    ]
    return bool(instructions) and 2 * len(instructions) >= len(files)


def _was_promised(turn: list[StoredMessage]) -> bool:
    answers = [message.text for message in turn if message.kind == Kind.ASSISTANT]
    return bool(answers) and bool(re.search(_PROMISES, answers[0][:_END]))


def _sentences(prompt: str) -> list[str]:
    prompt = re.sub(r"(?s)```.*?(?:```|$)", "\n", prose.without_links(prompt[:50_000]))
    prompt = re.sub(r"^[/$][\w:-]+(?:\s+|$)", "", prompt)
    if len(prompt) > _LONGEST_TYPED:
        first_lines = prompt[:_END].rpartition("\n")[0]
        last_lines = prompt[-_END:].partition("\n")[2]
        prompt = f"{first_lines}\n{last_lines}"
    lines = [
        line.strip(" -*\\") for line in prompt.split("\n") if line.strip() and not re.search(_NOT_TYPED, line)
    ]
    whole = " ".join(" ".join(lines).split())
    if len(whole) <= _WHOLE:
        return [whole] if whole else []
    sentences = [" ".join(sentence.split()) for line in lines for sentence in prose.sentences(line)]
    return [sentence for sentence in sentences if 0 < len(sentence) <= _LONGEST_SENTENCE]
