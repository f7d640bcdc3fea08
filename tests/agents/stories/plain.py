"""The stories that need nothing of an agent but prompts and answers."""

from tests.agents import stories as story


def stories_of(start):
    """``start(world, folder)`` begins a conversation that has the methods ``user`` and ``assistant``."""

    def prompts(*texts):
        def tell(world, folder):
            conversation = start(world, folder)
            for text in texts:
                conversation.user(text)
            conversation.assistant(story.CLOSING)

        return tell

    return (
        prompts(story.COMMAND),
        prompts(f"{story.WRAPPER}\n\n{story.REQUEST}"),
        prompts(story.REQUEST, f'<agent-message from="lead">{story.OTHERS_WORDS}</agent-message>'),
        prompts(story.REQUEST, f"<system_notification>{story.OTHERS_WORDS}</system_notification>"),
    )


class Records:
    """A conversation whose file is written anew at every step. Its records are a minute apart."""

    def __init__(self, world, folder, name="s"):
        self.world = world
        self.folder = folder
        self.name = name
        self.records = []
        self.step = 0

    def add(self, record):
        self.records.append(record)
        self.step += 1
        self.save()
        return self

    def time(self):
        return f"2026-06-01T10:{self.step:02}:00Z"

    def turn(self, prompt, answer):
        return self.user(prompt).assistant(answer)

    def rewound(self):
        """Tell the story of a rewind that cuts the turn out of the file."""
        self.turn(story.REQUEST, story.CLOSING).turn(story.ABANDONED_REQUEST, story.ABANDONED_ANSWER)
        self.world.ingest()
        del self.records[-2:]
        self.turn(story.LATER_REQUEST, story.LATER_CLOSING)
