"""The process that runs inside every prompt. It must be quick, and it must never get in the way."""
