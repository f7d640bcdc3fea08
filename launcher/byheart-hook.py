"""What the agents run: ``python -IS byheart-hook.py AGENT``.

It is installed beside the ``byheart`` command, so its path outlives upgrades of byheart and of
Python, and Codex doesn't ask the user to trust it again. ``-S`` skips the slow ``site`` module,
so the package is looked for where installers put it.
"""

import os
import sys

prefix = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
python = f"python{sys.version_info.major}.{sys.version_info.minor}"
for packages in (f"{prefix}/lib/{python}/site-packages", f"{prefix}/Lib/site-packages"):
    if os.path.isdir(f"{packages}/byheart"):
        sys.path.append(packages)
        break
else:
    import site

    site.main()

from byheart.hook.main import main  # noqa: E402

main(sys.argv[1:])
