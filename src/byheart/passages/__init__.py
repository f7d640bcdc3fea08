"""Passages: the history cut into pieces that can stand alone, and the look-up that every prompt gets."""
