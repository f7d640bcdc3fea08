"""The format of the ``apply_patch`` tool, which Codex began. On the hook's path.

A patch looks like this:

    *** Begin Patch
    *** Update File: src/old.py
    *** Move to: src/new.py
    @@
    -removed
    +added
    *** End Patch
"""

_FILE_HEADINGS = ("Add File", "Update File", "Delete File", "Move to")


def patched_files(patch: str) -> list[str]:
    """List the files that a patch adds, changes, deletes or moves to, in its order and as it spells them."""
    files = []
    # A line of a file's content begins with "+", "-" or a space, so it is never taken for a heading.
    for section in f"\n{patch}".split("\n*** ")[1:]:
        first_line = section.partition("\n")[0]
        heading, _, path = first_line.partition(": ")
        if heading in _FILE_HEADINGS and path.strip():
            files.append(path.strip())
    return files
