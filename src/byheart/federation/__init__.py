"""The library: other writers' manifests coming in, and ours going out."""
