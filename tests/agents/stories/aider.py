from tests.agents import stories as story
from tests.agents.stories.plain import Records, stories_of

LACKS = {
    "refused_call": "Its questions take only yes or no (io.confirm_ask)",
    "refused_plan": "Likewise",
    "approved_plan": "The architect hands its plan on within the turn",
    "answered_question": "The model has no tool for asking",
    "slash_command": "All commands are Aider's own, and users can't add any",
    "fork": "A restored chat is not written again",
    "housekeeping": "Its summaries and commit messages are requests that the history doesn't record",
}


class Run(Records):
    options = ""

    def save(self):
        self.world.project(".aider")
        heading = f"\n# aider chat started at 2026-06-01 10:00:00\n\n> /usr/bin/aider {self.options}  \n"
        self.world.write(self.folder / ".aider.chat.history.md", heading + "".join(self.records))

    def user(self, text):
        lines = "".join(f"#### {line}  \n" for line in text.split("\n"))
        return self.add(f"\n{lines}\n")

    def assistant(self, text):
        return self.add(f"{text}\n")

    def reports(self, *lines):
        return self.add("\n" + "".join(f"> {line}  \n" for line in lines))


class HeadlessRun(Run):
    options = "--yes-always --message …"


_, wrapped_prompt, other_agents_message, notification = stories_of(Run)


def rewound_turn(world, folder):
    run = Run(world, folder).turn(story.REQUEST, story.CLOSING)
    run.turn(story.ABANDONED_REQUEST, story.ABANDONED_ANSWER).reports("Commit 1a2b3c4 Add a cache")
    run.user("/undo").reports("Removed: 1a2b3c4 Add a cache").turn(story.LATER_REQUEST, story.LATER_CLOSING)


def headless_run(world, folder):
    HeadlessRun(world, folder).turn(story.CHECKERS_PROMPT, story.CHECKERS_ANSWER)


def headless_work(world, folder):
    HeadlessRun(world, folder).turn(story.REQUEST, story.CLOSING).reports("Applied edit to store.py")
