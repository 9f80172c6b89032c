"""The libraries, fonts, sprites and looks that a page may load from `page-lib/` on the site."""
