import pickle

import pytest

from vista_cli.environments.workers.wire import LENGTH, Message, decode, encode, take


def test_a_message_is_taken_only_once_it_is_whole():
    message = Message({"text": "é"}, [b"", b"\x00" * 70])
    received, taken = bytearray(), []
    for byte in encode(message):
        received.append(byte)
        taken.append(take(received))
    assert taken.pop() == message and not any(taken) and not received


@pytest.mark.parametrize("part", [b"", b"[]", pickle.dumps({})])
def test_anything_but_a_json_object_is_refused(part):
    with pytest.raises(ValueError):
        decode(LENGTH.pack(len(part)) + part)
