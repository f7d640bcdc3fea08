"""Tools for words, names, tokens, Markdown and shell lines, which know nothing of projects or conversations."""
