"""What is learned from the archive's messages, without a model."""
