"""What the command line, programs and any other way in call."""
