import pytest

from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.core.text_files import decode_text

TABLE = "video,start,end,text\na.mp4,1,2,{}\n"


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_is_read_however_short_or_odd(encoding):
    for text in ("a dog\n", "a café\n", "BMW drives past\n", "a + b ~{c~}\n", TABLE.format("犬")):
        assert decode_text("a", text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(
    ("encoding", "name", "texts"),
    [
        ("cp1252", "Windows-1252", ["a café", "a jalapeño", "a £5 note", "½ cup", "“cut” €2"]),
        ("cp1251", "Windows-1251", ["собака бежит по полю"]),
        ("shift_jis", "Windows-932", ["犬が走っている"]),
        ("gbk", "gb18030", ["一只狗在草地上跑"]),
    ],
)
def test_a_legacy_encoding_is_read_and_admitted(encoding, name, texts):
    for text in map(TABLE.format, texts):
        with pytest.warns(VidwhenWarning, match=f"read as {name}"):
            assert decode_text("a", text.encode(encoding)) == text


def test_one_accent_at_the_end_of_a_long_file():
    text = TABLE.format("a dog") * 20_000 + "b.mp4,1,2,a piñata\n"
    assert decode_text("a", text.encode()) == text
    with pytest.warns(VidwhenWarning, match="Windows-1252"):
        assert decode_text("a", text.encode("cp1252")) == text


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), b"\xff\xfea\0b"]
)
def test_what_is_not_text_is_refused(data):
    with pytest.raises(VidwhenError, match="not text"):
        decode_text("a", data)
