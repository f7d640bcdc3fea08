import json

from tests.agents import stories as story

LACKS = {"refused_call": "Turning a call down ends the turn, and the user's words are the next prompt"}

QUESTIONS = {"questions": [{"id": "datum", "question": story.QUESTION, "options": []}]}


def refused_plan(world, folder):
    thread = world.codex(folder, paginated=False).line("turn_context", collaboration_mode={"mode": "plan"})
    thread.turn(story.REQUEST, f"<proposed_plan>\n{story.PLAN}\n</proposed_plan>")
    world.ingest()
    thread.line("turn_context", collaboration_mode={"mode": "plan"}).turn(story.REFUSAL, story.CLOSING)


def approved_plan(world, folder):
    world.codex(folder).turn(f"PLEASE IMPLEMENT THIS PLAN:\n{story.PLAN}", story.CLOSING)


def answered_question(world, folder):
    thread = world.codex(folder).user(story.REQUEST)
    call = {"name": "request_user_input", "call_id": "q", "arguments": json.dumps(QUESTIONS)}
    thread.line("response_item", type="function_call", **call)
    world.ingest()
    output = json.dumps({"answers": {"datum": {"answers": [story.ANSWER]}}})
    thread.line("response_item", type="function_call_output", call_id="q", output=output)
    thread.assistant(story.CLOSING)


def slash_command(world, folder):
    world.codex(folder).turn(story.COMMAND, story.CLOSING)


def wrapped_prompt(world, folder):
    world.codex(folder).turn(f"{story.WRAPPER}\n\n{story.REQUEST}", story.CLOSING)


def wrapped_prompt__by_the_editor(world, folder):
    context = "# Context from my IDE setup:\n\n## Open tabs:\n- side by side.md\n\n## My request for Codex:\n"
    world.codex(folder).turn(context + story.REQUEST, story.CLOSING)


def other_agents_message(world, folder):
    message = f"<codex_delegation>\n<input>{story.OTHERS_WORDS}</input>\n</codex_delegation>"
    world.codex(folder).user(story.REQUEST).turn(message, story.CLOSING)


def notification(world, folder):
    status = json.dumps({"status": {"completed": story.OTHERS_WORDS}})
    thread = world.codex(folder).user(story.REQUEST)
    thread.sent("user", f"<subagent_notification>{status}</subagent_notification>").assistant(story.CLOSING)


def rewound_turn(world, folder):
    thread = world.codex(folder, paginated=False).turn(story.REQUEST, story.CLOSING)
    thread.turn(story.ABANDONED_REQUEST, story.ABANDONED_ANSWER)
    world.ingest()
    thread.line("event_msg", type="thread_rolled_back", num_turns=1)
    thread.turn(story.LATER_REQUEST, story.LATER_CLOSING)


def fork(world, folder):
    origin = world.codex(folder, days_ago=1).turn(story.REQUEST, story.CLOSING)
    world.codex(folder, forked_from_id=origin.id).turn(story.LATER_REQUEST, story.LATER_CLOSING)


def headless_run(world, folder):
    world.codex(folder, source="exec").turn(story.CHECKERS_PROMPT, story.CHECKERS_ANSWER)


def headless_work(world, folder):
    world.codex(folder, source="exec").user(story.REQUEST).edit(folder / "store.py").assistant(story.CLOSING)


def housekeeping(world, folder):
    thread = world.codex(folder).turn(story.REQUEST, story.CLOSING)
    review = world.codex(folder, source={"subagent": {"other": "guardian"}}, parent_thread_id=thread.id)
    review.turn("Assess the request for approval.", story.CHECKERS_ANSWER)
