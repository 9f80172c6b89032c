"""Folders with a `package.json`: their npm scripts, and what can be told from their source."""
