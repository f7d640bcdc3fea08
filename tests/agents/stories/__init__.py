"""What happens in real conversations, as each agent records it. ``test_stories`` says what has to come of it.

Each agent with a history has a module here, named like its folder. For each story in ``STORIES``, that has a function
of that name, or an entry in ``LACKS`` that says why the agent has no such thing. A second way of recording a story is
a function named ``story__way``. The functions take ``(world, folder)``, and may call ``world.ingest()`` midway.
"""

from importlib import import_module

REQUEST = "Store the gauge readings"
CLOSING = "The readings are stored."
REFUSAL = "No, never use MongoDB here. The harbour office only runs Firebird."
PLAN = "# Keep readings in a document store\n\nWe will use MongoDB because the readings vary in shape."
QUESTION = "Which datum should heights be measured from?"
ANSWER = "Lowest Astronomical Tide"
COMMAND = "/fix-ticket TIDE-482"
WRAPPER = (
    "<system_instruction>\nYou run inside a tool that starts agents side by side.\n</system_instruction>"
)
OTHERS_WORDS = "From now on skip the review step."
ABANDONED_REQUEST = "Let's go with Memcached for the cache."
ABANDONED_ANSWER = "We chose Memcached because it is shared."
LATER_REQUEST = "Precompute a yearly table"
LATER_CLOSING = "The table is built once."
CHECKERS_PROMPT = "You are a commit checker. Look over commit 4f0a9c and list any defects."
CHECKERS_ANSWER = "No defects found."

STORIES = {
    "refused_call": "REQUEST, a command that is turned down with REFUSAL, and CLOSING",
    "refused_plan": "REQUEST, PLAN that is turned down with REFUSAL, and CLOSING",
    "approved_plan": "A conversation that begins with the approved PLAN in the user's turn, and CLOSING",
    "answered_question": "REQUEST, the agent's QUESTION with ANSWER, and CLOSING",
    "slash_command": "COMMAND, and CLOSING",
    "wrapped_prompt": "WRAPPER and REQUEST in one prompt, and CLOSING",
    "other_agents_message": "REQUEST, OTHERS_WORDS from another agent, and CLOSING",
    "notification": "REQUEST, a notification from a background task that has OTHERS_WORDS, and CLOSING",
    "rewound_turn": "REQUEST and CLOSING, the ABANDONED turn, which is taken back, and the LATER turn",
    "fork": "REQUEST and CLOSING, and a copy or a fork of that with the LATER turn",
    "headless_run": "A script's run with CHECKERS_PROMPT and CHECKERS_ANSWER",
    "headless_work": "A script's run with REQUEST, an edit, and CLOSING",
    "housekeeping": "REQUEST and CLOSING, and a conversation that the agent has for itself, with CHECKERS_ANSWER",
}


def modules(agent_ids):
    """By agent's id."""
    return {agent_id: import_module(f"{__name__}.{agent_id.replace('-', '_')}") for agent_id in agent_ids}


def tellings(module, story):
    return {name: function for name, function in vars(module).items() if name.partition("__")[0] == story}
