from tests.support.editing import edit, replace
from tests.support.pages import script_a_build

THUMBNAIL = "thumbs/wave-counter.jpg"


def change(workshop, model, old, new):
    return edit(workshop, model, replace(old, new, "wave-counter.html"), text="wave-counter.html")


def test_an_edit_renews_the_picture_and_that_never_stands_in_an_undos_way(workshop, model, remote):
    script_a_build(model)
    built = workshop.build()
    first = change(workshop, model, "<h1>Waves", "<h1>Tides")
    assert remote.changed_by(first.commit) == {"src/wave-counter.html", THUMBNAIL}
    assert "thumbs" not in first.reply
    second = change(workshop, model, "One more", "Another")

    for job in (first, second, built):
        undone = workshop.run(workshop.jobs.undo(job.id))
        assert undone.commit, undone.reply
    assert THUMBNAIL not in remote.files()


def test_a_picture_that_the_owner_chose_is_left_alone(workshop, model, remote):
    script_a_build(model)
    workshop.build()
    remote.push({THUMBNAIL: "mine"})
    assert change(workshop, model, "<h1>Waves", "<h1>Tides").commit
    assert remote.read(THUMBNAIL) == b"mine"
