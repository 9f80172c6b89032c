"""The model client, and what each stage may ask of it."""
