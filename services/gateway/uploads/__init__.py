"""Files that people attach, in Discord or the dashboard: their limits, and their cleaning."""
