"""What runs first in each process of the tests' installation, where it stands in for the ``byheart`` package.

Unless coverage is measured, it imports only what the hook does anyway, so that tests can tell what the hook loads.
"""

import fcntl
import os
import sys

# A detached process closes the descriptors below 256, and keeps this one.
RUNNING_DESCRIPTOR = 300


def start(settings):
    """Put the real package in this one's place, raise its deadlines, and do what the test has asked for."""
    world = os.path.dirname(os.environ.get("HOME", ""))
    if settings["DEPENDENCIES"] not in sys.path:  # the hook runs without site
        sys.path.append(settings["DEPENDENCIES"])
    sys.path.insert(0, f"{settings['CHECKOUT']}/src")
    del sys.modules["byheart"]
    if settings["COVERAGE_FILE"] and not os.path.exists(f"{world}/unmeasured"):
        measure_coverage(settings["CHECKOUT"], settings["COVERAGE_FILE"])
    from byheart import deadlines

    del sys.path[0]
    for name in filter(str.isupper, dir(deadlines)):
        setattr(deadlines, name, settings["NEVER"])

    if sys.argv[0].endswith("byheart-hook.py") and os.path.exists(f"{world}/running.lock"):
        mark_as_running(f"{world}/running.lock")
    if os.path.exists(f"{world}/startup.py"):
        with open(f"{world}/startup.py", encoding="utf-8") as file:
            exec(file.read(), {"deadlines": deadlines})


def measure_coverage(checkout, data_file):
    import _thread
    import threading

    import coverage

    measurement = coverage.Coverage(
        data_file,
        data_suffix=True,
        auto_data=True,
        branch=True,
        config_file=False,
        include=f"{checkout}/src/*",
    )
    measurement.set_option("run:patch", ["_exit"])  # the hook ends with os._exit
    measurement.set_option("run:disable_warnings", ["no-data-collected"])
    measurement.start()

    # The hook starts threads without the threading module, and the tool wouldn't follow them.
    def start_new_thread(function, arguments):
        threading.Thread(target=function, args=arguments, daemon=True).start()

    _thread.start_new_thread = start_new_thread


def mark_as_running(path):
    """Share the lock that ``World.settle`` waits for. What the hook starts inherits it, with no gap."""
    descriptor = os.open(path, os.O_RDONLY)
    fcntl.flock(descriptor, fcntl.LOCK_SH)
    os.dup2(descriptor, RUNNING_DESCRIPTOR)
    os.close(descriptor)
