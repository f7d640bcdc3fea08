"""Tools for words, names, tokens and Markdown, which know nothing of projects or conversations."""
