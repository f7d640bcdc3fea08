"""Every limit on how long byheart waits before it goes on without something, in seconds.

Read them as ``deadlines.NAME`` at the time of use, so that a test can change them.
"""

# The hook gives up and says nothing. With the interpreter's start, that is under one second.
HOOK = 0.85
# How long the hook may still take to log that, or to write a reply that nobody reads.
HOOK_EXIT = 0.08
# The hook sends the cards without passages. It is counted from the hook's start.
RECALL = 0.6
# The hook stops waiting for the same conversation's other hook: a repeat is better than silence.
CONVERSATION_LOCK = 0.5
# The hook stops waiting for a database that is locked.
BUSY_DATABASE = 0.05
# Episodes for the next prompt are dropped.
PREPARING = 3.0
# ``Memory.recognize`` gives no details.
HYDRATION = 3.0
