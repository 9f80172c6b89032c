"""Answers everything that is not a new page."""
