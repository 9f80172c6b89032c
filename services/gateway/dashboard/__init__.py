"""The dashboard's pages. `views.py` lists them."""
