"""Discord's error responses."""


class Refusal(Exception):
    def __init__(self, status, code, message, errors=None, detail=""):
        super().__init__(f"{status} ({code}) {message} {detail}".strip())
        self.status = status
        self.body = {"message": message, "code": code}
        if errors:
            self.body["errors"] = errors


def invalid(path, code, message):
    """A form error, nested under its dotted path as Discord nests it."""
    errors = {"_errors": [{"code": code, "message": message}]}
    for key in reversed(path.split(".")):
        errors = {key: errors}
    return Refusal(400, 50035, "Invalid Form Body", errors, f"in {path}: {message}")


def archived_thread():
    return Refusal(400, 50083, "Thread is archived")


def locked_thread():
    return Refusal(403, 160005, "Thread is locked")


def wrong_channel_type():
    return Refusal(400, 50024, "Cannot execute action on this channel type")


def missing_permissions():
    return Refusal(403, 50013, "Missing Permissions")
