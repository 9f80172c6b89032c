import base64
import random
import re
import textwrap

import pytest

from shared.embedded_data import EmbeddedData
from tests.support.editing import call, drafted, edit, replace, results
from tests.support.pages import BROKEN_COUNTER, COUNTER, REPAIR, page, script_a_build

DATA = base64.b64encode(random.Random(1).randbytes(150_000)).decode()
SOUND = f'const beep = "data:audio/wav;base64,{DATA}";'
WRAPPED = "const beep = `data:audio/wav;base64,{}`;".format(
    "\n".join(textwrap.wrap(DATA[:760], 76))
)
PATH = "src/snake.html"


def marker_in(request):
    return re.search(r"KEEP_THIS_DATA_\w{8}", request.text)[0]


def never_sent(model):
    sent = str([request.body for request in model.requests])
    return not any(DATA[at : at + 40] in sent for at in (0, 80, 90_000))


@pytest.mark.parametrize("text", [SOUND, WRAPPED, f'atob("{DATA}")', SOUND[:200]], ids=len)
def test_data_is_folded_and_comes_back_the_same(text):
    embedded = EmbeddedData()
    assert len(folded := embedded.fold(text)) < 70
    assert embedded.unfold(folded) == text


@pytest.mark.parametrize("text", ["0110" * 200, "ACGT" * 200, "deadbeef0123456789" * 50], ids=len)
def test_a_map_or_a_long_number_is_left_for_the_model_to_edit(text):
    assert EmbeddedData().fold(text) == text


@pytest.mark.parametrize("script", [SOUND, WRAPPED], ids=len)
@pytest.mark.parametrize("tool", ["edit_file", "write_file"])
def test_data_is_never_sent_and_survives_an_edit(workshop, model, remote, script, tool):
    before = page("<h1>Snake</h1>", script)
    remote.push({PATH: before})

    def answer(request):
        line = f"base64,{marker_in(request)}"
        if tool == "edit_file":
            return replace(f"audio/wav;{line}", f"audio/x-wav;{line}")
        text = EmbeddedData().fold(before).replace("audio/wav", "audio/x-wav")
        return call("write_file", path=PATH, content=text)

    search = call("search_files", pattern="beep")
    job = edit(workshop, model, search, answer, until="tester")
    assert drafted(workshop, job) == before.replace("audio/wav", "audio/x-wav")
    assert never_sent(model) and "more characters" not in model.asked("edit")[0].text


def test_a_miscopied_marker_is_refused(workshop, model, remote):
    remote.push({PATH: page("<h1>Snake</h1>", SOUND)})
    wrong = page("<h1>Adder</h1>", 'const beep = "data:audio/wav;base64,KEEP_THIS_DATA_0";')
    job = edit(workshop, model, call("write_file", path=PATH, content=wrong))
    assert job.commit is None and "KEEP_THIS_DATA" in results(model)[0]


def test_a_repair_sees_the_whole_page_and_none_of_its_data(workshop, model, remote):
    script_a_build(model, BROKEN_COUNTER.replace("let waves", f"{SOUND}\nlet waves"))
    model.always("repair", REPAIR)
    job = workshop.build()
    assert job.commit and never_sent(model)
    assert COUNTER[-120:].replace("waves;", "wavez;") in model.asked("repair")[0].text
    assert SOUND in drafted(workshop, job, "src/wave-counter.html")
