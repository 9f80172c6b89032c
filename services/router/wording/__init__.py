"""What the rules read: a message in plain words, and the phrases to look for in it."""
