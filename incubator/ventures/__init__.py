"""What code works out about a venture."""
