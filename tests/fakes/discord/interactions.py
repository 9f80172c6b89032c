"""Slash commands and buttons: syncing, invoking, and the routes that answer them."""

import secrets

from . import limits, messages, payloads
from .bodies import compare, read_body, read_message
from .errors import Refusal, invalid
from .model import EVERYDAY_PERMISSIONS, Flag, Interaction, Permission

COMMAND, COMPONENT, AUTOCOMPLETE, MODAL_SUBMIT = 2, 3, 4, 5
RESPOND, DEFER, DEFER_UPDATE, UPDATE, SUGGEST, MODAL = 4, 5, 6, 7, 8, 9
CALLBACK_SCHEMAS = {
    RESPOND: "CreateMessageInteractionCallbackRequest",
    DEFER: "CreateMessageInteractionCallbackRequest",
    DEFER_UPDATE: "UpdateMessageInteractionCallbackRequest",
    UPDATE: "UpdateMessageInteractionCallbackRequest",
    SUGGEST: "ApplicationCommandAutocompleteCallbackRequest",
    MODAL: "ModalInteractionCallbackRequest",
}
CALLBACKS = {
    COMMAND: (RESPOND, DEFER, MODAL),
    COMPONENT: (RESPOND, DEFER, DEFER_UPDATE, UPDATE, MODAL),
    MODAL_SUBMIT: (RESPOND, DEFER, DEFER_UPDATE, UPDATE),
    AUTOCOMPLETE: (SUGGEST,),
}
BUTTON, USER_OPTION, ATTACHMENT_OPTION = 2, 6, 11
LABEL, TEXT_INPUT = 18, 4
CHAT_INPUT, ENTRY_POINT = 1, 4
LAUNCH_ACTIVITY = 2
WEBHOOK = r"/webhooks/\d+/([\w-]+)"
WEBHOOK_MESSAGE = WEBHOOK + r"/messages/(\d+|@original)"


class Interactions:
    def __init__(self, world):
        self.world = world
        self._commands = {}
        self._by_token = {}
        self.routes = [
            ("PUT", r"/applications/\d+/commands", self.sync),
            ("GET", r"/applications/\d+/commands", self.list_commands),
            ("PUT", r"/applications/\d+/guilds/(\d+)/commands", self.sync),
            ("GET", r"/applications/\d+/guilds/(\d+)/commands", self.list_commands),
            ("POST", r"/interactions/\d+/([\w-]+)/callback", self.callback),
            ("POST", WEBHOOK, self.follow_up),
            ("GET", WEBHOOK_MESSAGE, self.get_response),
            ("PATCH", WEBHOOK_MESSAGE, self.edit_response),
            ("DELETE", WEBHOOK_MESSAGE, self.delete_response),
        ]

    def commands_in(self, guild_id):
        synced = self._commands.get(None, []) + self._commands.get(guild_id, [])
        return {command["name"]: command for command in synced if command["type"] != ENTRY_POINT}

    def entry_point(self):
        return next((c for c in self._commands.get(None, []) if c["type"] == ENTRY_POINT), None)

    def enable_activities(self, fields):
        launch = {"name": "launch", "description": "Launch an activity", "handler": LAUNCH_ACTIVITY}
        command = self._stored(launch | fields | {"type": ENTRY_POINT}, None)
        self._commands.setdefault(None, []).append(command)

    def unanswered(self):
        waiting = [each for each in self._by_token.values() if not each.answered]
        return [f"interaction {each.name} was never answered" for each in waiting]

    # What people do. Whatever Discord's own client would not send is a ValueError.

    def invoke(self, kind, user, name, channel, values):
        first, *subcommands = name.split()
        command = self.commands_in(channel.guild and channel.guild.id).get(first)
        if not command:
            raise ValueError(f"/{first} has not been synced.")
        data = {key: command[key] for key in ("id", "name", "type", "guild_id") if key in command}
        level = data
        for word in subcommands:
            command = option_named(command, word)
            level["options"] = [{"name": word, "type": command["type"]}]
            level = level["options"][0]

        level["options"], files = [], {}
        for key, value in values.items():
            option = option_named(command, key)
            given = {"name": key, "type": option["type"], "value": value}
            # The last is the one being typed.
            if kind == AUTOCOMPLETE and key == list(values)[-1]:
                if not option.get("autocomplete"):
                    raise ValueError(f"{key} has no autocomplete.")
                given["focused"] = True
            elif option["type"] == ATTACHMENT_OPTION:
                file = payloads.attachment(self.world, channel, self.world.add_file(*value))
                given["value"], files[file["id"]] = file["id"], file
            elif option["type"] == USER_OPTION:
                given["value"] = str(value.id)
                self._resolve_user(data.setdefault("resolved", {}), value, channel.guild)
            else:
                check_value(option, value)
            level["options"].append(given)
        for option in command.get("options") or []:
            if kind == COMMAND and option.get("required") and option["name"] not in values:
                raise ValueError(f"/{name} needs {option['name']}.")
        if files:
            data.setdefault("resolved", {})["attachments"] = files
        return self._dispatch(kind, user, channel, f"/{name}", data)

    def _resolve_user(self, resolved, user, guild):
        resolved.setdefault("users", {})[str(user.id)] = payloads.user(user)
        if guild:
            member = payloads.member(self.world, guild, user)
            resolved.setdefault("members", {})[str(user.id)] = member

    def press(self, user, seen, label):
        message = self.world.messages[seen.id]
        button = seen.buttons.get(label)
        if not button or button.get("disabled") or not button.get("custom_id"):
            raise ValueError(f"No {label} button to press among {seen.buttons}.")
        if seen.ephemeral and message.interaction.user != user:
            raise ValueError(f"{user.name} cannot see that message.")
        data = {"custom_id": button["custom_id"], "component_type": BUTTON}
        return self._dispatch(COMPONENT, user, message.channel, label, data, message)

    def submit(self, opener, values):
        """Fill in the modal that answered `opener`. `values` are by label, and text inputs only."""
        if not opener.modal:
            raise ValueError(f"{opener.name} opened no modal.")
        labels = {label["label"]: label["component"] for label in opener.modal["components"]}
        if unknown := values.keys() - labels.keys():
            raise ValueError(f"The modal has no {unknown}.")
        answers = []
        for number, (name, field) in enumerate(labels.items()):
            value = values.get(name, field.get("value") or "")
            fits = field.get("min_length", 0) <= len(value) <= field.get("max_length", 4000)
            if not (fits if value else field.get("required") is False):
                raise ValueError(f"{name} is missing, or out of range.")
            answer = {"type": TEXT_INPUT, "custom_id": field["custom_id"], "value": value}
            answer["id"] = 2 * number + 2
            answers.append({"type": LABEL, "id": 2 * number + 1, "component": answer})
        data = {"custom_id": opener.modal["custom_id"], "components": answers}
        title = opener.modal["title"]
        return self._dispatch(
            MODAL_SUBMIT, opener.user, opener.channel, title, data, opener.source, opener
        )

    # What the bot does

    async def sync(self, request, guild_id=None):
        commands = await request.json()
        if guild_id and guild_id not in self.world.guilds:
            raise Refusal(403, 50001, "Missing Access")
        limits.check_commands("commands", commands, 100)
        for command in commands:
            compare(self.world, request, "ApplicationCommandUpdateRequest", as_described(command))
        has_entry_point = any(command.get("type") == ENTRY_POINT for command in commands)
        if not guild_id and self.entry_point() and not has_entry_point:
            message = "You cannot remove this app's Entry Point command in a bulk update operation."
            raise Refusal(400, 50240, message)
        self._commands[guild_id] = [self._stored(command, guild_id) for command in commands]
        return self._commands[guild_id]

    async def list_commands(self, request, guild_id=None):
        """Translations are left out unless they are asked for."""
        whole = request.query.get("with_localizations") in ("true", "1")
        return [
            {key: value for key, value in command.items() if whole or "localizations" not in key}
            for command in self._commands.get(guild_id, [])
        ]

    def _stored(self, command, guild_id):
        """A command keeps its id if one of its type and name was there."""
        command = {"default_member_permissions": None, "type": CHAT_INPUT} | as_stored(command)
        ids = {(old["type"], old["name"]): old["id"] for old in self._commands.get(guild_id, [])}
        return (
            command
            | {"id": ids.get((command["type"], command["name"])) or str(self.world.ids.next())}
            | {"version": str(self.world.ids.next()), "application_id": str(self.world.bot.id)}
            | ({"guild_id": str(guild_id)} if guild_id else {})
        )

    async def callback(self, request, token):
        body, uploads = await read_body(request)
        interaction, kind, data = self._by_token.get(token), body["type"], body.get("data") or {}
        if not interaction:
            raise Refusal(404, 10062, "Unknown interaction")
        if interaction.answered:
            raise Refusal(400, 40060, "Interaction has already been acknowledged.")
        updates_nothing = kind in (DEFER_UPDATE, UPDATE) and not interaction.source
        if kind not in CALLBACKS[interaction.type] or updates_nothing:
            raise invalid("type", "BASE_TYPE_CHOICES", "Not an answer to this interaction.")
        limits.check_uploads(uploads)
        limits.check_modal(data) if kind == MODAL else limits.check_message(data)
        compare(self.world, request, CALLBACK_SCHEMAS[kind], body)

        message = interaction.source
        if kind == SUGGEST:
            limits.check_choices("data.choices", data["choices"])
            interaction.choices = data["choices"]
        elif kind == MODAL:
            interaction.modal, message = data, None
        elif kind == RESPOND:
            message = self._create(interaction, data, uploads)
        elif kind == DEFER:
            flags = (data.get("flags") or 0) | Flag.LOADING
            message = self._create(interaction, {"flags": flags}, [])
        elif kind == UPDATE:
            self._edit(interaction, message, data, uploads)
        interaction.original_id = message and message.id
        interaction.answered = True

        answer = {"interaction": {"id": str(interaction.id), "type": interaction.type}}
        if message:
            answer["interaction"] |= {
                "response_message_id": str(message.id),
                "response_message_loading": bool(message.flags & Flag.LOADING),
                "response_message_ephemeral": bool(message.flags & Flag.EPHEMERAL),
            }
        if kind in (RESPOND, UPDATE):
            answer["resource"] = {"type": kind, "message": self._render(message)}
        return answer

    async def follow_up(self, request, token):
        body, uploads = await read_message(self.world, request, "IncomingWebhookRequestPartial")
        interaction = self._answered(token)
        message = self.world.messages.get(interaction.original_id)
        if message and message.flags & Flag.LOADING:
            # The first follow-up fills in a deferred response, and inherits who can see it.
            self._edit(interaction, message, body, uploads)
        else:
            message = self._create(interaction, body, uploads)
        return self._render(message)

    async def get_response(self, request, token, message_id):
        return self._render(self._response(token, message_id))

    async def edit_response(self, request, token, message_id):
        schema = "IncomingWebhookUpdateRequestPartial"
        body, uploads = await read_message(self.world, request, schema)
        message = self._response(token, message_id)
        self._edit(self._by_token[token], message, body, uploads)
        return self._render(message)

    async def delete_response(self, request, token, message_id):
        self.world.delete_message(self._response(token, message_id).id)

    def _create(self, interaction, body, uploads):
        message = messages.create(self.world, interaction.channel, body, uploads, interaction)
        interaction.message_ids.append(message.id)
        return message

    def _edit(self, interaction, message, body, uploads):
        messages.edit(self.world, message, body, uploads, by_interaction=True)
        if message.id not in interaction.message_ids:
            interaction.message_ids.append(message.id)

    def _answered(self, token):
        interaction = self._by_token.get(token)
        if not (interaction and interaction.answered):
            self.world.violations.append("an interaction's webhook was used before its callback")
            raise Refusal(404, 10015, "Unknown Webhook")
        return interaction

    def _response(self, token, message_id):
        interaction = self._answered(token)
        if message_id == "@original":
            message_id = interaction.original_id
        its_own = message_id in (interaction.original_id, *interaction.message_ids)
        if not (its_own and message_id in self.world.messages):
            raise Refusal(404, 10008, "Unknown Message")
        return self.world.messages[message_id]

    def _render(self, message):
        return payloads.message(self.world, message, content_intent=True)

    def _dispatch(self, kind, user, channel, name, data, source=None, opener=None):
        world, guild = self.world, channel.guild
        token = f"token-{secrets.token_hex(16)}"
        interaction = Interaction(world.ids.next(), kind, token, user, channel, name, source)
        interaction.opener, self._by_token[token] = opener, interaction
        event = payloads.location(channel) | {
            "id": str(interaction.id),
            "application_id": str(world.bot.id),
            "type": kind,
            "token": token,
            "version": 1,
            "data": data,
            "channel": payloads.channel(world, channel),
            "context": 0 if guild else 1,
            "locale": user.locale,
            "app_permissions": str(EVERYDAY_PERMISSIONS & ~int((channel.parent or channel).denied)),
            "attachment_size_limit": limits.MAX_FILE_BYTES,
            "authorizing_integration_owners": {"0": str(guild.id if guild else 0)},
            "entitlements": [],
        }
        if guild:
            manages = user.manage_server or user.id == guild.owner_id
            event["member"] = payloads.member(world, guild, user) | {
                "user": payloads.user(user),
                "permissions": str(sum(Permission) if manages else EVERYDAY_PERMISSIONS),
            }
        else:
            event["user"] = payloads.user(user)
        if source:
            event["message"] = self._render(source)
        world.gateway.dispatch("INTERACTION_CREATE", None, event)
        return interaction


def option_named(command, name):
    for option in command.get("options") or []:
        if option["name"] == name:
            return option
    raise ValueError(f"{command['name']} has no {name}.")


def check_value(option, value):
    choices = [choice["value"] for choice in option.get("choices") or []]
    size, unit = (len(value), "length") if isinstance(value, str) else (value, "value")
    if choices and value not in choices:
        raise ValueError(f"{option['name']} must be one of {choices}.")
    if not option.get(f"min_{unit}", size) <= size <= option.get(f"max_{unit}", size):
        raise ValueError(f"{option['name']} is out of range.")


def as_described(command):
    """discord.py sends permissions as a number or a string, and Discord takes either."""
    permissions = command.get("default_member_permissions")
    return command | {"default_member_permissions": permissions and int(permissions)}


def as_stored(command):
    stored = {key: value for key, value in command.items() if value is not None}
    if "default_member_permissions" in stored:
        stored["default_member_permissions"] = str(stored["default_member_permissions"])
    return stored
