"""The only outside hosts that a page may load scripts, styles and fonts from."""

ALLOWED_HOSTS = (
    "cdn.jsdelivr.net",
    "cdnjs.cloudflare.com",
    "unpkg.com",
    "fonts.googleapis.com",
    "fonts.gstatic.com",
)
