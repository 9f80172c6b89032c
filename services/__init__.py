"""The six services. Each folder is one process, and none imports another."""
