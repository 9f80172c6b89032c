"""Makes new pages: the Architect, the Builder and, after the test, the Scribe."""
