"""L5 manifests."""
