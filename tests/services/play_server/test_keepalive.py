from unittest.mock import Mock

import uvicorn
from uvicorn.server import ServerState

from services.play_server.keepalive import PatientProtocol


def test_anything_that_is_heard_puts_off_the_end_of_an_unanswered_ping():
    async def app(scope, receive, send):
        pass

    loop = Mock(call_later=lambda seconds, then: Mock(then=then))
    protocol = PatientProtocol(uvicorn.Config(app, log_config=None), ServerState(), {}, loop)
    protocol.transport = Mock(is_closing=lambda: False)
    protocol.conn = Mock(
        parser_exc=None, handshake_exc=None, data_to_send=list, events_received=list
    )
    protocol.data_received(b"")
    assert protocol.pong_timer is None

    protocol.send_keepalive_ping()
    first = protocol.pong_timer
    protocol.data_received(b"")
    assert first.cancel.called and protocol.pong_timer is not first
    protocol.pong_timer.then()
    assert protocol.conn.fail.called
