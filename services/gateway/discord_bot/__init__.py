"""Discord: hearing mentions, and keeping each job's message up to date."""
