import io

import pytest
from PIL import ExifTags, Image

from services.gateway.uploads import photos
from services.gateway.uploads.accepting import Refused, accept
from shared.messages import say
from tests.support.messages import said


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "HEIF", "AVIF"])
def test_a_photo_loses_its_metadata_and_stays_upright(kind):
    exif, photo = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSAreaInformation: "Gordita"}
    Image.new("RGB", (40, 20)).save(
        photo, kind, exif=exif.tobytes(), comment="Gordita", xmp=b"Gordita"
    )
    taken = accept("../My Café.txt", photo.getvalue() + b"Gordita")
    picture = Image.open(io.BytesIO(taken.content))
    assert (taken.kind, taken.name.partition(".")[0]) == ("image", "my-cafe")
    assert picture.size == (20, 40) and not picture.getexif() and b"Gordita" not in taken.content


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP", "AVIF"])
def test_an_animation_keeps_moving(kind):
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(film := io.BytesIO(), kind, save_all=True, append_images=[second], duration=50)
    assert Image.open(io.BytesIO(accept("a", film.getvalue()).content)).n_frames == 2


@pytest.mark.parametrize("kind", ["HEIF", "AVIF"])
def test_a_phones_format_becomes_one_that_browsers_show_within_the_same_limits(kind, monkeypatch):
    for mode, name in (("RGBA", "a.webp"), ("RGB", "a.jpg")):
        Image.new(mode, (64, 64)).save(photo := io.BytesIO(), kind)
        taken = accept("a.bin", whole := photo.getvalue())
        assert (taken.name, Image.open(io.BytesIO(taken.content)).mode) == (name, mode)
    for end in range(12, len(whole) - 8, 7):
        with pytest.raises(Refused) as refused:
            accept("a.bin", whole[:end])
        assert said(str(refused.value), "upload.damaged")
    monkeypatch.setattr(photos, "MAX_PIXELS", 64 * 63)
    with pytest.raises(Refused, match="megapixels"):
        accept("a.bin", whole)


def test_content_decides_what_a_file_is():
    assert accept("a.png", b"RIFF\0\0\0\0WAVEfmt \0\0\0\0data\0\0\0\0").name == "a.wav"
    assert accept("notes.txt", "héllo".encode("utf-16")).content == "héllo".encode()
    for content, key in (
        (b"PK\x03\x04\0", "upload.unsupported"),
        (b"\x89PNG\r\n\x1a\nrubbish", "upload.damaged"),
        (b"", "upload.empty"),
        (b"a" * 300_000, "upload.big_text"),
    ):
        with pytest.raises(Refused) as refused:
            accept("a.png", content)
        assert said(str(refused.value), key)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_short_text_reads_the_same_however_it_was_saved(encoding):
    for text in ("é", "ação", "¿Qué?", "NAME=©\n", "«x» – 5 €", '<meta charset="latin1">größe'):
        assert accept("notes.txt", text.encode(encoding)).content.decode() == text


def test_text_in_a_code_page_is_refused_and_not_garbled():
    for text, encoding in (("Сделай игру про змейку", "cp1251"), ("Zrób grę w węża", "cp1250")):
        with pytest.raises(Refused) as refused:
            accept("notes.txt", text.encode(encoding))
        assert said(str(refused.value), "upload.unsupported")


def test_a_picture_that_is_cut_off_anywhere_is_taken_or_refused():
    first, second = (Image.new("RGB", (8, 8), colour) for colour in ("red", "blue"))
    first.save(film := io.BytesIO(), "GIF", save_all=True, append_images=[second])
    whole, outcomes = film.getvalue(), set()
    for end in range(6, len(whole) + 1):
        try:
            outcomes.add(accept("a.gif", whole[:end]).kind)
        except Refused as refused:
            outcomes.add(str(refused))
    assert outcomes == {"image", say("upload.damaged", file="`a.gif`")}
