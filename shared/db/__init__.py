"""PostgreSQL: the tables, their migrations, and the connection."""
