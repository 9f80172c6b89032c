"""Searching the web, and research reports."""
