"""Many recordings, indexed once and searched together."""
