"""What the debug loop knows and learns: entries, rules and their history."""
