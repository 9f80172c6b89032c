"""Helping someone understand or mend code."""
