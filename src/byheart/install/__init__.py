"""Setup, uninstall, doctor and the demo."""
