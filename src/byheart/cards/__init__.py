"""What a model is told: the card as a record, what goes on it, and how it is rendered."""
