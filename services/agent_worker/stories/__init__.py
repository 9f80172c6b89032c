"""Co-writing a story, and making branching fiction of it."""
