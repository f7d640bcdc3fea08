"""How the files of notes end. A turn's refresh watches them without loading the code that reads them."""

NOTE_SUFFIXES = (".md", ".markdown")
STRAY_SUFFIXES = (".txt", ".mdx", ".yaml", ".yml", ".toml")  # that an editor or a guess may give a note
