"""The kinds of passage. The numbers are stored."""

SAID = 1  # by the user
ASKED = 2  # by the user, and nothing but a question
OBJECTION = 3  # the user's refusal, correction or answer to a question
CLOSING = 4  # the agent's last words in a turn
NARRATION = 5  # its words on the way
PLAN = 6
COMMIT = 7  # a commit's message, or a pull request's
SUMMARY = 8  # written at compaction
REPORT = 9  # a sub-agent's
REMEDY = 10  # a command that worked after a failure
NOTE = 11  # the owner's note or fact
MEMORY = 12  # an agent's own memory file
