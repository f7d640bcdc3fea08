"""Every limit on how long byheart waits before it goes on without something, in seconds.

Read them as ``deadlines.NAME`` at the time of use, so that a test can change them.
"""

# The hook gives up and says nothing. It is for a disk that hangs, and must not be reached on a busy machine.
HOOK = 2.8
# How long the hook may still take to log that, or to write a reply that nobody reads.
HOOK_EXIT = 0.1
# The hook sends the cards and the search tool's name, without passages. It is counted from the hook's start.
RECALL = 2.3
# The hook stops waiting for the same conversation's other hook: a repeat is better than silence.
CONVERSATION_LOCK = 0.5
# The hook stops waiting for a database that is locked.
BUSY_DATABASE = 0.05
# The hook stops waiting for git to name the branch, in a repository that keeps a reftable.
BRANCH_GIT = 1.0
# Episodes for the next prompt are dropped.
PREPARING = 3.0
# ``Memory.recognize`` gives no details.
HYDRATION = 3.0

# A folder's file system is taken to be away. With 0 nothing is asked first, which suits the hook: it has its own limit.
FOLDER = 2.0
# Waiting for git to tell of a project.
PROJECT_GIT = 5
# Waiting for git to tell of a work tree, for the rules.
WORK_TREE_GIT = 120
# A sync waits for one git command.
SYNC_GIT = 120
# Waiting for an agent's own database, which it has locked.
AGENT_DATABASE = 2
# Waiting for another process's transaction in the archive.
ARCHIVE = 30
# Likewise in the word index or the vectors.
SEARCH_INDEX = 30
# Waiting for an import to end, in order to read a library that has changed.
WRITE_LOCK = 20
# Waiting for another program to finish writing to the library.
LIBRARY_LOCK = 30
# On Windows, waiting for another process to close a file that has to be replaced.
OPEN_FILE = 10
# Doctor reports that a hook didn't end.
DOCTOR_PROBE = 10

# A sync waits for one answer of a team's server, and goes on trying one that has answered before.
SERVER_ANSWER = 30
SERVER_OUTAGE = 20
# A team's server waits for PostgreSQL as it starts, and for each request.
POSTGRES_START = 10
POSTGRES = 4
# A team's server waits for another one that shares its folder.
TEAM_FOLDER = 20
# A server that was told to end finishes its requests.
SHUTDOWN = 10
