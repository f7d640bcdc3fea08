"""Run a command beside the scripted model server. The caller has put us in a new network namespace.

offline.py SCRIPT LOG PORT SECONDS COMMAND...
"""

import subprocess
import sys
from pathlib import Path

script, log, port, seconds, *command = sys.argv[1:]
subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
server = [
    sys.executable,
    str(Path(__file__).with_name("scripted_model.py")),
    "--script",
    script,
    "--log",
    log,
    "--port",
    port,
]
with subprocess.Popen(server, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as model:
    try:
        model.stdout.readline()
        status = subprocess.run(command, timeout=int(seconds), check=False).returncode
    finally:
        model.kill()
sys.exit(status)
