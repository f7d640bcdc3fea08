"""What the owner wrote: notes, facts and corrections, and how they are laid over what was inferred."""
