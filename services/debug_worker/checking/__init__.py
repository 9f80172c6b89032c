"""Open a page in a real browser, play it, and say what a visitor would meet."""
