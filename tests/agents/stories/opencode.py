from tests.agents import stories as story
from tests.support.opencode_sessions import HEADLESS, START, OpenCodeSession

LACKS = {
    "refused_plan": "plan_exit has no arguments, as the plan is a file, and takes only Yes or No (tool/plan.ts)",
    "approved_plan": "Approval adds a synthetic part with the plan's path, not its text (tool/plan.ts)",
    "housekeeping": "Titles are made by a model request that is stored in no session (session/prompt.ts)",
}


def refused_call(world, folder):
    session = OpenCodeSession(world, folder)
    session.prompt(story.REQUEST)
    error = "The user rejected permission to use this specific tool call with the following feedback: "
    session.call("bash", {"command": "npm install mongodb"}, error=error + story.REFUSAL)
    session.answer(story.CLOSING)


def answered_question(world, folder):
    session = OpenCodeSession(world, folder)
    session.prompt(story.REQUEST)
    output = f'User has answered your questions: "{story.QUESTION}"="{story.ANSWER}".'
    questions = [{"question": story.QUESTION, "header": "Datum", "options": []}]
    session.call("question", {"questions": questions}, output=output, metadata={"answers": [[story.ANSWER]]})
    session.answer(story.CLOSING)


def slash_command(world, folder):
    name, argument = story.COMMAND.split()
    skill = (
        f"Look the ticket up.\n\nBase directory for this skill: {folder}/.opencode/skills{name}\n"
        "Relative paths in this skill (e.g., scripts/, references/) are relative to this base directory."
    )
    OpenCodeSession(world, folder).turn(f"{skill}\n\n{argument}", story.CLOSING)


def wrapped_prompt(world, folder):
    OpenCodeSession(world, folder).turn(f"{story.WRAPPER}\n\n{story.REQUEST}", story.CLOSING)


def other_agents_message(world, folder):
    session = OpenCodeSession(world, folder)
    session.prompt(story.REQUEST)
    OpenCodeSession(world, folder, "child", time=session.time, parent="s").prompt(story.OTHERS_WORDS)
    session.answer(story.CLOSING)


def notification(world, folder):
    session = OpenCodeSession(world, folder)
    session.prompt(story.REQUEST)
    result = (
        f'<task id="child" state="completed">\n<task_result>\n{story.OTHERS_WORDS}\n</task_result>\n</task>'
    )
    session.prompt(result, synthetic=True)
    session.answer(story.CLOSING)


def notification__from_a_plugin(world, folder):
    session = OpenCodeSession(world, folder)
    session.prompt(story.REQUEST)
    session.turn(f"{story.OTHERS_WORDS}\n<!-- OMO_INTERNAL_INITIATOR -->", story.CLOSING)


def rewound_turn(world, folder):
    session = OpenCodeSession(world, folder)
    session.turn(story.REQUEST, story.CLOSING)
    abandoned = session.turn(story.ABANDONED_REQUEST, story.ABANDONED_ANSWER)
    world.ingest()
    session.delete_from(abandoned)
    session.turn(story.LATER_REQUEST, story.LATER_CLOSING)


def fork(world, folder):
    OpenCodeSession(world, folder).turn(story.REQUEST, story.CLOSING)
    copy = OpenCodeSession(world, folder, "fork", time=START + 60_000)
    copy.message("user", {"type": "text", "text": story.REQUEST}, created=START + 1000)
    copy.message("assistant", {"type": "text", "text": story.CLOSING}, created=START + 2000)
    copy.turn(story.LATER_REQUEST, story.LATER_CLOSING)


def headless_run(world, folder):
    session = OpenCodeSession(world, folder, permission=HEADLESS)
    session.turn(f'"{story.CHECKERS_PROMPT}"', story.CHECKERS_ANSWER)


def headless_work(world, folder):
    session = OpenCodeSession(world, folder, permission=HEADLESS)
    session.prompt(f'"{story.REQUEST}"')
    session.call("edit", {"filePath": f"{folder}/store.py"}, output="Edit applied successfully.")
    session.answer(story.CLOSING)
