"""Finding the secrets in a text. ``privacy.redaction`` removes what these modules find."""
