"""What creating and editing a message do, once the request has been read."""

import copy
import re
from dataclasses import dataclass, replace

from . import limits, payloads
from .errors import Refusal, archived_thread, invalid, locked_thread, missing_permissions
from .model import Flag, Message, Permission


@dataclass(frozen=True)
class Upload:
    """The part files[n] of a request, where n is the id its `attachments` entry uses."""

    placeholder: str
    filename: str
    data: bytes


def create(world, channel, body, uploads, interaction=None):
    rights = unrestricted(channel) if interaction else channel
    if not rights.allows(channel.send_permission):
        raise missing_permissions()
    if body.get("poll") and not rights.allows(Permission.SEND_POLLS):
        raise missing_permissions()
    if rights.locked:
        raise locked_thread()
    target = reply_target(world, channel, body.get("message_reference"))
    attachments = attach(world, rights, [], body.get("attachments"), uploads, editing=False)
    content, embeds = visible(
        world,
        rights,
        body.get("content"),
        body.get("embeds"),
        attachments,
        body.get("components") or body.get("poll") or (body.get("flags") or 0) & Flag.LOADING,
    )
    message = Message(
        id=world.ids.next(),
        channel=channel,
        author=world.bot,
        content=content,
        mentions=world.parse_mentions(channel, content, body.get("allowed_mentions"), target),
        embeds=embeds,
        attachments=attachments,
        reference_id=target and target.id,
        nonce=body.get("nonce"),
        flags=body.get("flags") or 0,
        components=body.get("components") or [],
        poll=body.get("poll"),
        interaction=interaction,
    )
    world.create_message(message)
    return message


def edit(world, message, body, uploads, by_interaction=False):
    if message.author != world.bot:
        raise Refusal(403, 50005, "Cannot edit a message authored by another user")
    channel = message.channel
    if channel.archived and not message.flags & Flag.EPHEMERAL:
        raise archived_thread()
    rights = unrestricted(channel) if by_interaction else channel
    components = body.get("components", message.components) or []
    poll = message.poll or (body.get("poll") if message.flags & Flag.LOADING else None)
    listed = body.get("attachments")
    attachments = attach(world, rights, message.attachments, listed, uploads, editing=True)
    message.content, message.embeds = visible(
        world,
        rights,
        body.get("content", message.content),
        body.get("embeds", message.embeds),
        attachments,
        components or poll,
    )
    message.attachments, message.components, message.poll = attachments, components, poll
    if body.get("flags") is not None:
        # Who can see a message is settled when it is made.
        message.flags = body["flags"] & ~Flag.EPHEMERAL.value | message.flags & Flag.EPHEMERAL
    message.flags &= ~Flag.LOADING.value
    if "content" in body:
        message.mentions = world.parse_mentions(
            channel,
            message.content,
            body.get("allowed_mentions"),
            world.messages.get(message.reference_id),
        )
    world.message_edited(message)


def unrestricted(channel):
    """Answers to interactions go through a webhook, which the bot's overwrites do not bind."""
    return replace(channel, parent=None, denied=0, locked=False)


def reply_target(world, channel, reference):
    if not reference:
        return None
    if not channel.allows(Permission.HISTORY):
        raise Refusal(403, 160002, "Cannot reply without permission to read message history")
    if int(reference.get("channel_id") or channel.id) != channel.id:
        raise invalid(
            "message_reference",
            "REPLIES_CANNOT_REFERENCE_OTHER_CHANNEL",
            "Cannot reply to a message in a different channel",
        )
    target = world.messages.get(int(reference["message_id"]))
    if target and target.channel is channel:
        return target
    if reference.get("fail_if_not_exists") is False:
        return None
    raise invalid("message_reference", "REPLIES_UNKNOWN_MESSAGE", "Unknown message")


def attach(world, channel, existing, listed, uploads, editing):
    """An edit without an `attachments` array only adds files; with one, it lists all that stay."""
    if uploads and not channel.allows(Permission.ATTACH):
        raise missing_permissions()
    entries = {str(entry["id"]): entry for entry in listed or []}
    known = {str(file.id) for file in existing} | {upload.placeholder for upload in uploads}
    for index, key in enumerate(entries):
        if key not in known:
            raise invalid(f"attachments.{index}", "ATTACHMENT_NOT_FOUND", "Attachment not found")

    keep_all = listed is None or not editing
    files = [file for file in existing if keep_all or str(file.id) in entries]
    for upload in uploads:
        if keep_all or upload.placeholder in entries:
            name = entries.get(upload.placeholder, {}).get("filename") or upload.filename
            safe_name = re.sub(r"[^\w.-]", "", name.replace(" ", "_"), flags=re.ASCII)
            files.append(world.add_file(safe_name, upload.data))
    limits.check_file_count(files)
    return files


def visible(world, channel, content, embeds, attachments, has_more):
    """The content and embeds that people will see."""
    content = (content or "").strip()
    embeds = [copy.deepcopy(embed) | {"type": "rich"} for embed in embeds or []]
    if not (content or embeds or attachments or has_more):
        raise Refusal(400, 50006, "Cannot send an empty message")
    if not channel.allows(Permission.EMBED):
        if not (content or attachments or has_more):
            raise missing_permissions()
        return content, []

    filenames = {file.filename for file in attachments}
    for embed, part, key, filename in payloads.attachment_references(embeds):
        if filename not in filenames:
            # Discord accepts this and shows no picture, which is never what the bot meant.
            world.violations.append(f"embed {part}: attachment://{filename} is not attached")
            del embed[part][key]
            if key == "url":
                del embed[part]
    for embed in embeds:
        for item in embed.get("fields") or []:
            item.setdefault("inline", False)
    return content, embeds
