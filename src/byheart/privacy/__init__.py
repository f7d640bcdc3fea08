"""What may be stored, and who may see it: redaction, what is forgotten, verdicts and masking."""
