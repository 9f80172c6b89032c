"""`sportello backup` and `sportello restore`."""
