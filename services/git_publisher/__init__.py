"""The only place that touches git or holds the GitHub token."""
