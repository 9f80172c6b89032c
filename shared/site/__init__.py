"""The site as workers see it: its mirror, plans, pages and findings."""
