"""The HTTP API, and the local copy of the site."""
