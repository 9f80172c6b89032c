"""Decides what a request is for, and sweeps up stalled jobs."""
