"""The front doors. They record requests and show events, and do none of the work."""
