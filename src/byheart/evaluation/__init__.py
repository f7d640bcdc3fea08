"""Scoring recognition: whether it is right, what it hands over, and how fast."""
