"""What the history teaches without a model: commands, traps and standing instructions."""
