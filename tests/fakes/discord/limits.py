"""What Discord accepts in a message, and how often."""

import ipaddress
import math
import re
import time
from urllib.parse import urlsplit

from .errors import Refusal, invalid
from .model import embed_texts

MAX_FILES = 10
MAX_FILE_BYTES = 10 * 2**20
MAX_REQUEST_BYTES = 25 * 2**20

EMBED_TEXTS = {"title": 256, "description": 4096, "author.name": 256, "footer.text": 2048}
EMBED_LINKS = ("url", "author.url")
EMBED_IMAGES = ("image.url", "thumbnail.url", "author.icon_url", "footer.icon_url")


def check_message(body):
    check_length("content", body.get("content"), 2000)
    if body.get("nonce") is not None:
        check_length("nonce", str(body["nonce"]), 25)
    check_embeds(body.get("embeds") or [])
    check_allowed_mentions(body.get("allowed_mentions") or {})


def check_uploads(uploads):
    check_file_count(uploads)
    sizes = [len(upload.data) for upload in uploads]
    if max(sizes, default=0) > MAX_FILE_BYTES or sum(sizes) > MAX_REQUEST_BYTES:
        raise Refusal(413, 40005, "Request entity too large")


def check_file_count(files):
    if len(files) > MAX_FILES:
        raise Refusal(400, 30015, f"Maximum number of attachments reached ({MAX_FILES})")


def check_length(path, value, limit):
    if value is not None and len(value) > limit:
        raise invalid(path, "BASE_TYPE_MAX_LENGTH", f"Must be {limit} or fewer in length.")


def check_embeds(embeds):
    check_length("embeds", embeds, 10)
    for index, embed in enumerate(embeds):
        check_embed(f"embeds.{index}", embed)
    if sum(len(text.strip()) for embed in embeds for text in embed_texts(embed)) > 6000:
        raise invalid("embeds", "MAX_EMBED_SIZE_EXCEEDED", "Embed size exceeds maximum of 6000")


def check_embed(path, embed):
    for key, limit in EMBED_TEXTS.items():
        check_length(f"{path}.{key}", (lookup(embed, key) or "").strip(), limit)

    fields = embed.get("fields") or []
    check_length(f"{path}.fields", fields, 25)
    for index, item in enumerate(fields):
        for key, limit in (("name", 256), ("value", 1024)):
            where = f"{path}.fields.{index}.{key}"
            if item.get(key) is None:
                raise invalid(where, "BASE_TYPE_REQUIRED", "This field is required")
            check_length(where, item[key].strip(), limit)

    for key in EMBED_LINKS + EMBED_IMAGES:
        if (url := lookup(embed, key)) is not None:
            check_length(f"{path}.{key}", url, 2048)
            if not well_formed(url, may_be_attachment=key in EMBED_IMAGES):
                raise invalid(f"{path}.{key}", "URL_TYPE_INVALID_URL", "Not a well formed URL.")

    if not 0 <= (embed.get("color") or 0) <= 0xFFFFFF:
        raise invalid(f"{path}.color", "NUMBER_TYPE_MAX", "Must be between 0 and 16777215.")
    if not embed_texts(embed) and not any(lookup(embed, key) for key in EMBED_IMAGES):
        raise invalid(f"{path}.description", "BASE_TYPE_REQUIRED", "This field is required")


def check_allowed_mentions(allowed):
    for kind in ("users", "roles"):
        check_length(f"allowed_mentions.{kind}", allowed.get(kind), 100)
        if allowed.get(kind) and kind in (allowed.get("parse") or []):
            raise invalid(
                "allowed_mentions",
                "MESSAGE_ALLOWED_MENTIONS_PARSE_EXCLUSIVE",
                f'parse:["{kind}"] and {kind}: [ids...] are mutually exclusive.',
            )


def lookup(embed, dotted):
    value = embed
    for key in dotted.split("."):
        value = (value or {}).get(key)
    return value


def well_formed(url, may_be_attachment):
    if re.search(r"\s", url):
        return False
    if url.startswith("attachment://"):
        return may_be_attachment
    try:
        parts = urlsplit(url)
        host, _ = parts.hostname or "", parts.port
    except ValueError:
        return False
    if parts.scheme not in ("http", "https"):
        return False
    try:
        ipaddress.ip_address(host)
    except ValueError:
        # Discord wants a top-level domain, which rules out http://localhost.
        return bool(re.fullmatch(r"([\w-]+\.)+[^\W\d_][\w-]+\.?", host))
    return True


class Bucket:
    """A fixed window that opens with its first request."""

    def __init__(self, name, limit, seconds):
        self.name = name
        self.limit = limit
        self.seconds = seconds
        self.remaining = limit
        self.resets_at = 0.0

    def take(self):
        now = time.monotonic()
        if now >= self.resets_at:
            self.remaining, self.resets_at = self.limit, now + self.seconds
        if not self.remaining:
            return False
        self.remaining -= 1
        return True

    @property
    def reset_after(self):
        # Rounded up, so that a client which waits exactly this long is let in.
        return max(math.ceil((self.resets_at - time.monotonic()) * 1000), 1) / 1000

    def headers(self):
        return {
            "X-RateLimit-Bucket": self.name,
            "X-RateLimit-Limit": str(self.limit),
            "X-RateLimit-Remaining": str(self.remaining),
            "X-RateLimit-Reset": f"{time.time() + self.reset_after:.3f}",
            "X-RateLimit-Reset-After": f"{self.reset_after:.3f}",
        }
