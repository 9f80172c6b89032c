"""What Discord accepts in a message, and how often."""

import ipaddress
import math
import re
import time
from urllib.parse import urlsplit

from discord import Locale

from .errors import Refusal, invalid
from .model import embed_texts

LINK_BUTTON = 5
MAX_FILES = 10
LOCALES = {locale.value for locale in Locale}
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
    check_components(body.get("components") or [])
    if body.get("poll"):
        check_poll(body["poll"])


def check_components(rows):
    check_length("components", rows, 5)
    custom_ids = set()
    for row_index, row in enumerate(rows):
        check_text(f"components.{row_index}.components", row["components"], 5)
        for index, button in enumerate(row["components"]):
            path = f"components.{row_index}.components.{index}"
            check_length(f"{path}.label", button.get("label"), 80)
            if button.get("style") == LINK_BUTTON:
                check_text(f"{path}.url", button.get("url"), 512)
                if not well_formed(button["url"], may_be_attachment=False):
                    raise invalid(f"{path}.url", "URL_TYPE_INVALID_URL", "Not a well formed URL.")
                continue
            check_text(f"{path}.custom_id", button.get("custom_id"), 100)
            if button["custom_id"] in custom_ids:
                raise invalid(path, "COMPONENT_CUSTOM_ID_DUPLICATED", "Custom id is duplicated")
            custom_ids.add(button["custom_id"])


def check_modal(modal):
    check_text("data.custom_id", modal.get("custom_id"), 100)
    check_text("data.title", modal.get("title"), 45)
    check_text("data.components", modal.get("components"), 5)
    for index, label in enumerate(modal["components"]):
        path, field = f"data.components.{index}", label["component"]
        check_text(f"{path}.label", label.get("label"), 45)
        check_length(f"{path}.description", label.get("description"), 100)
        check_text(f"{path}.component.custom_id", field.get("custom_id"), 100)
        check_length(f"{path}.component.placeholder", field.get("placeholder"), 100)


def check_poll(poll):
    check_text("poll.question.text", poll["question"].get("text"), 300)
    check_text("poll.answers", poll["answers"], 10)
    for index, answer in enumerate(poll["answers"]):
        check_text(f"poll.answers.{index}.poll_media.text", answer["poll_media"].get("text"), 55)
    if not 1 <= poll.get("duration", 24) <= 768:
        raise invalid("poll.duration", "NUMBER_TYPE_MAX", "Must be between 1 and 768.")


def check_commands(path, commands, most):
    """Commands, subcommands and options share their rules."""
    check_length(path, commands, most)
    for locale in {each for command in commands for each in _locales_of(command)}:
        if locale not in LOCALES:
            raise invalid(path, "ENUM_TYPE_COERCE", f"{locale} is not a valid locale.")
        check_commands(f"{path}.{locale}", [_in_locale(each, locale) for each in commands], most)
    names = [command["name"] for command in commands if command.get("type") != 4]
    if len(set(names)) < len(names):
        raise invalid(path, "APPLICATION_COMMANDS_DUPLICATE_NAME", "Names must be unique")
    for index, command in enumerate(commands):
        where = f"{path}.{index}"
        if not re.fullmatch(r"[-\w]{1,32}", command["name"]) or not command["name"].islower():
            raise invalid(f"{where}.name", "APPLICATION_COMMAND_INVALID_NAME", "Invalid name")
        check_text(f"{where}.description", command.get("description"), 100)
        check_choices(f"{where}.choices", command.get("choices") or [])
        check_commands(f"{where}.options", command.get("options") or [], 25)


def _locales_of(item):
    return {*(item.get("name_localizations") or ()), *(item.get("description_localizations") or ())}


def _in_locale(item, locale):
    """Without its options, which are checked at their own level."""
    return {"type": item.get("type")} | {
        field: (item.get(f"{field}_localizations") or {}).get(locale, item.get(field))
        for field in ("name", "description")
    }


def check_choices(path, choices):
    check_length(path, choices, 25)
    for index, choice in enumerate(choices):
        check_text(f"{path}.{index}.name", choice["name"], 100)
        for locale, name in (choice.get("name_localizations") or {}).items():
            check_text(f"{path}.{index}.name_localizations.{locale}", name, 100)
        check_length(f"{path}.{index}.value", str(choice["value"]), 100)


def check_text(path, value, limit):
    if not value or len(value) > limit:
        raise invalid(path, "BASE_TYPE_BAD_LENGTH", f"Must be between 1 and {limit} in length.")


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
