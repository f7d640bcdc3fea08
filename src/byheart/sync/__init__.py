"""Sending manifests to other machines, and fetching theirs."""
