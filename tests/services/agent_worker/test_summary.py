def test_fifteen_messages_are_remembered_and_older_ones_summarised(workshop, model):
    model.always("chat", lambda _: f"reply {len(model.asked('chat'))}")
    model.always("summary", "They like owls.")
    for number in range(1, 15):
        workshop.say(f"message {number}", intent="chat")
    last = model.asked("chat")[-1]
    remembered = [m["content"] for m in last.body["messages"][1:-1] if m["content"] != "(earlier)"]
    assert len(remembered) == 15 and remembered[-1] == "reply 13"
    assert "They like owls." in last.text and "message 1\n" not in last.text
    [summarised] = model.asked("summary")
    assert "message 1\n" in summarised.text

    workshop.say("hey", conversation="another")
    assert len(model.requests[-1].body["messages"]) == 2
