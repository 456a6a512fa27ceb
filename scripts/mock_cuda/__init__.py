"""A mock H100 that computes on the host, and the checks of playlike's CUDA path that use it."""
