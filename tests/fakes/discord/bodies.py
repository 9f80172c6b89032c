"""Reading and checking the bodies of requests."""

import json

from . import limits, messages, spec


async def read_message(world, request, schema):
    body, uploads = await read_body(request)
    limits.check_uploads(uploads)
    limits.check_message(body)
    compare(world, request, schema, body)
    return body, uploads


def compare(world, request, schema, body):
    # Recorded but not refused, so the fake answers alike with and without the description.
    for error in spec.request_errors(schema, body):
        world.violations.append(
            f"{request.method} {request.path}: does not match {schema} at {error}"
        )


async def read_body(request):
    if request.content_type != "multipart/form-data":
        return json.loads(await request.read()), []
    body, uploads = {}, []
    async for part in await request.multipart():
        data = bytes(await part.read())
        if part.name == "payload_json":
            body = json.loads(data)
        else:
            placeholder = part.name.removeprefix("files[").removesuffix("]")
            uploads.append(messages.Upload(placeholder, part.filename, data))
    return body, uploads
