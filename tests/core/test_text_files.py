import pytest

from vidwhen import VidwhenError
from vidwhen.core.text_files import decode_text, text_encoding

TABLE = "video,start,end,text\na.mp4,1,2,{}\n"
CODE_PAGES = [
    ("cp1252", "a jalapeño for £5"),
    ("windows-1250", "żółty pies"),
    ("cp1254", "köpek koşuyor"),
    ("CP1251", "собака бежит по полю"),
    ("shift_jis", "犬が走っている"),
    ("gbk", "一只狗在草地上跑"),
]


@pytest.mark.parametrize("named", [None, "cp1251"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]
)
def test_unicode_is_read_however_short_or_odd_and_whatever_is_named(encoding, named):
    for text in ("a dog\n", "a café\n", "BMW drives past\n", "a + b ~{c~}\n", TABLE.format("犬")):
        with text_encoding(named):
            assert decode_text("a", text.replace("\n", "\r\n").encode(encoding)) == text


@pytest.mark.parametrize(("encoding", "sentence"), CODE_PAGES)
def test_a_code_page_is_read_only_when_it_is_named(encoding, sentence):
    data = TABLE.format(sentence).encode(encoding)
    with text_encoding(encoding), text_encoding(None):
        assert decode_text("a", data) == TABLE.format(sentence)
    with pytest.raises(VidwhenError, match=r"^a, line 2: is not UTF-8 text .*--encoding"):
        decode_text("a", data)


@pytest.mark.parametrize("mark", ["", "\ufeff"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_one_bad_byte_is_named_by_its_line(mark, line_end):
    good = f"Привет, как дела{line_end}".encode()
    with pytest.raises(VidwhenError, match=r"^a, line 20001: is not UTF-8 text \(byte 0x92\)"):
        decode_text("a", mark.encode() + good * 20_000 + b"it\x92s" + good)


def test_a_byte_that_the_named_code_page_lacks_is_refused():
    with text_encoding("cp1252"), pytest.raises(VidwhenError, match="line 2: is not CP1252"):
        decode_text("a", TABLE.format("źle Ť").encode("cp1250"))


@pytest.mark.parametrize("name", ["klingon", "rot13", "", 5])
def test_an_unknown_encoding_is_refused(name):
    with pytest.raises(VidwhenError, match="no encoding"), text_encoding(name):
        pass


@pytest.mark.parametrize(
    "data", [b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", bytes(range(256)), b"\xff\xfea\0b", b"a\0\0\0\1b"]
)
def test_what_is_not_text_is_refused(data):
    with pytest.raises(VidwhenError, match=r"is not .*text"):
        decode_text("a", data)
