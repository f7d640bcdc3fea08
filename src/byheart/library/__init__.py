"""The folder of L5 manifests that is shared with other programs: reading it, exporting and committing to it."""
