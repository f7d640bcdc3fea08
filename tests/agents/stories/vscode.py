import json

from tests.agents import samples
from tests.agents import stories as story
from tests.agents.vscode_chats import CREATED, chat, chat_path, push, request, write

LACKS = {
    "refused_call": "A call is skipped without words",
    "approved_plan": "Approval goes on in the same turn",
    "other_agents_message": "A sub-agent answers in the result of its call",
    "headless_run": "It has no headless mode",
    "headless_work": "It has no headless mode",
    "housekeeping": "Its calls for titles and summaries aren't stored as chats",
}
FIRST = request(story.REQUEST, story.CLOSING)
ABANDONED = request(story.ABANDONED_REQUEST, story.ABANDONED_ANSWER, turn=1)
LATER = request(story.LATER_REQUEST, story.LATER_CLOSING, turn=2)


def refused_plan(world, folder):
    plan = {
        "kind": "planReview",
        "content": story.PLAN,
        "data": {"rejected": True, "feedback": story.REFUSAL},
    }
    write(world, folder, request(story.REQUEST, plan, story.CLOSING))


def answered_question(world, folder):
    questions = {
        "kind": "questionCarousel",
        "questions": [{"id": "q", "type": "singleSelect", "title": "Datum", "message": story.QUESTION}],
        "data": {"q": {"selectedValue": story.ANSWER}},
    }
    write(world, folder, request(story.REQUEST, questions, story.CLOSING))


def slash_command(world, folder):
    write(world, folder, request(story.COMMAND, story.CLOSING))


def wrapped_prompt(world, folder):
    write(world, folder, request(f"{story.WRAPPER}\n\n{story.REQUEST}", story.CLOSING))


def notification(world, folder):
    write(world, folder, FIRST, request(story.OTHERS_WORDS, story.CLOSING, turn=1, isSystemInitiated=True))


def notification__unmarked(world, folder):
    text = f"[Terminal 4f0a9c notification: command completed.]\nTerminal output:\n{story.OTHERS_WORDS}"
    write(world, folder, FIRST, request(text, story.CLOSING, turn=1))


def rewound_turn(world, folder):
    path = write(world, folder, FIRST, ABANDONED)
    world.ingest()
    samples.append(world, path, push(["requests"], LATER, i=1))


def rewound_turn__in_a_document(world, folder):
    for last in (ABANDONED, LATER):
        world.write(chat_path(world, folder, "s.json"), json.dumps(chat([FIRST, last])))
        world.ingest()


def fork(world, folder):
    first = request(story.REQUEST, story.CLOSING, metadata={"sessionId": "s"})
    write(world, folder, first)
    copy = first | {"requestId": "another", "timestamp": CREATED + 100_000}
    write(world, folder, copy, LATER, name="fork")
