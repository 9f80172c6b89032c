"""Checks and repairs pages. The only place where generated code runs."""
