"""The benchmark. Everything that it starts listens on loopback and ends with it."""
