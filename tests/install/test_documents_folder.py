import sys

import pytest


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux names the folder in a file")
def test_clines_hooks_go_where_its_editor_and_its_cli_look(world):
    world.project(".cline")
    world.project("Cline/Hooks")
    world.write(".config/user-dirs.dirs", 'XDG_DOCUMENTS_DIR="$HOME/Документы"\n')
    hooks = [world.home / folder / "Cline/Hooks/PreToolUse" for folder in ("Документы", "Documents", ".")]
    world.run("setup", "--yes")
    assert all("byheart-hook.py" in hook.read_text() for hook in hooks)
    world.run("uninstall", "--yes")
    assert not any(hook.exists() for hook in hooks)
