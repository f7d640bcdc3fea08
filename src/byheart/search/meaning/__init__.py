"""Search by meaning, with an embedding model that the owner installs."""
