import json

import pytest

from tests.videos import add_tracks, write_cards
from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.core.text_files import text_encoding
from vidwhen.speech.cues import Cue, Word
from vidwhen.speech.embedded import embedded_subtitles
from vidwhen.speech.subtitles import read_sidecars, read_subtitles, sidecars_in

HELLO, BUDGET = Cue(2, 5, "Good morning"), Cue(6, 9, "The budget is approved")
ASS = "[Script Info]\n\n[Events]\nFormat: Layer, Start, End, Style, Name, L, R, V, Effect, Text\n"


def srt(*cues):
    def clock(seconds):
        return f"00:{int(seconds // 60):02}:{seconds % 60:06.3f}".replace(".", ",")

    blocks = (f"{clock(start)} --> {clock(end)}\n{text}\n" for start, end, text in cues)
    return "\n".join(f"{number}\n{block}" for number, block in enumerate(blocks, 1))


CLEAN = srt((2, 5, HELLO.text), (6, 9, BUDGET.text))


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8", duration=600):
        (tmp_path / "a.srt").write_bytes(text.encode(encoding))
        return read_sidecars([tmp_path / "a.srt"], duration)

    return read


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (",000", ":000"),
        (",000", ":00"),
        (",000", ""),
        ("00:00:", "00:"),
        (":", ": "),
        (":", "\uff1a"),
        (" --> ", "\t-->\t"),
        (" --> ", "-->"),
        (" --> ", " -> "),
        (" --> ", " - "),
        ("5,000", "5,000 X1:40 X2:600"),
        ("\n", "\n\n"),
        ("\n\n2\n", "\n\n"),
        ("\n\n2\n", "\n \n2 \n"),
        ("09,000", "06,000"),
        ("budget ", "budget\n\n"),
        ("budget ", "budget<br>"),
        ("budget ", "budget<BR />"),
        ("budget ", "budget\\N"),
        ("budget ", "budget\\h"),
        ("budget ", "budget&nbsp;"),
        ("The budget ", "<v.loud Ann>The budget "),
        ("budget is", "<00:00:07.000>budget <00:00:08.000>is"),
        ("budget", '{\\an8}<font color="#ff0">bud</font><c.red><00:00:07.000>get</c>'),
        ("budget", "<ruby>bud<rp>(</rp><rt>b</rt><rp>)</rp>get<rt>g</ruby>"),
    ],
)
def test_a_spelling_changes_nothing(read, old, new):
    assert read(CLEAN.replace(old, new)) == [HELLO, BUDGET]


@pytest.mark.parametrize(
    "text",
    ["if x<3 the budget is >5", "if x<y then z>5", "go --> there", "[Events]\nof it", "in\n1984"],
)
def test_text_that_looks_like_markup_is_kept(read, text):
    cues = [(2, 5, text), (6, 9, text)]
    expected = [Cue(start, end, text.replace("\n", " ")) for start, end, _ in cues]
    assert read(srt(*cues)) == expected
    assert read("WEBVTT\n\n" + srt(*cues).replace("\n2\n", "\nNOTE x\n\nname\n")) == expected


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("00:00:06", "00:00:0x", "1 cannot be read"),
        ("00:00:06,000", "soon", "1 cannot be read"),
        (" 00:00:09,000", "", "1 cannot be read"),
        ("00:00:09", "00:00:01", "1 have impossible times"),
        ("00:00:06,000 --> 00", "01:00:06,000 --> 01", "1 start after the recording's end at 10"),
    ],
)
def test_a_subtitle_that_cannot_be_placed_is_counted(read, old, new, cause):
    with pytest.warns(VidwhenWarning, match=f"a.srt: of its 2 subtitles, {cause}"):
        assert read(CLEAN.replace(old, new)) == [HELLO]


def test_one_bad_line_of_ass_costs_only_itself(read):
    lines = [
        "Style: Default,Arial,big",
        "Dialogue: Marked=0,0:00:02.00,0:00:05.00,,,0,0,0,,{\\p1}m 0 0 l 1 1{\\p0}Good morning",
        "Dialogue: 0,soon,0:00:05.00,,,0,0,0,,lost",
        "Dialogue: 0,0:00:06.00,0:00:09.00,,,0,0,0,,The\\N{\\k20}bud{\\k20}get is approved",
        "Dialogue: 0,0:00:1",
    ]
    with pytest.warns(VidwhenWarning, match="of its 4 subtitles, 2 cannot be read"):
        assert read(ASS + "\n".join(lines)) == [HELLO, BUDGET]


@pytest.mark.parametrize(
    ("encoding", "text"),
    [
        ("cp1252", "Le budget a été approuvé"),
        ("cp1250", "Budżet został przyjęty"),
        ("cp1254", "Işıklar kapalı değil"),  # noqa: RUF001
        ("cp1251", "Квартальный бюджет утверждён"),
        ("koi8-r", "Квартальный бюджет утверждён"),
        ("shift_jis", "四半期の予算が承認されました"),
        ("gbk", "请把黄色的雨伞带到火车站"),
        ("big5", "請把黃色的雨傘帶到火車站"),
        ("euc-kr", "분기 예산이 승인되었습니다"),
    ],
)
def test_legacy_encodings(read, encoding, text):
    with pytest.warns(VidwhenWarning, match="line 3: is not UTF-8.*--encoding"):
        assert read(srt((6, 9, text)), encoding) == []
    with text_encoding(encoding):
        assert read(srt((6, 9, text)), encoding) == [Cue(6, 9, text)]


ONE, TWO, THREE = "good evening to you", "bring the yellow umbrella", "it may rain tomorrow"
ROLLED = [Cue(0, 3, ONE), Cue(3, 6, TWO), Cue(6, 9, THREE)]
ROLLING = {
    "two lines": [(0, 3, ONE), (3, 6, f"{ONE}\n{TWO}"), (6, 9, f"{TWO}\n{THREE}")],
    "three lines": [(0, 3, ONE), (3, 6, f"{ONE}\n{TWO}"), (6, 9, f"{ONE}\n{TWO}\n{THREE}")],
    "run together": [(0, 3, ONE), (3, 6, f"{ONE} {TWO}"), (6, 9, f"{TWO} {THREE}")],
    "held": [
        *[(0, 2.99, f" \n{ONE}"), (2.99, 3, f"{ONE}\n "), (3, 6, f"{ONE}\n{TWO}")],
        *[(6, 6.01, f"{TWO}\n "), (6, 9, f"{TWO}\n{THREE}")],
    ],
    "growing": [
        *[(0, 1, "good eve"), (1, 3, ONE), (3, 4, f"{ONE}\nbring"), (4, 6, f"{ONE}\n{TWO}")],
        *[(6, 7, f"{TWO}\nit may"), (7, 9, f"{TWO}\n{THREE}")],
    ],
    "highlighted": [(0, 1, f"<u>{ONE}</u>"), (1, 3, ONE), (3, 6, TWO), (6, 9, THREE)],
}


@pytest.mark.parametrize("way", ROLLING)
def test_rolling_captions_say_each_line_once(read, way):
    assert read(srt(*ROLLING[way])) == ROLLED


def test_what_is_really_said_twice_stays(read):
    cues = [(0, 2, TWO), (4, 6, TWO), (6, 8, "I think\nso"), (8, 9, "so do I"), (9, 11, ONE)]
    assert read(srt(*cues)) == [Cue(a, b, text.replace("\n", " ")) for a, b, text in cues]


def test_a_subtitle_for_each_word_makes_lines(read):
    words = [(n / 2, n / 2 + 0.5, word) for n, word in enumerate(TWO.split())]
    assert read(srt(*words, (9, 9.5, "now"))) == [Cue(0, 2, TWO), Cue(9, 9.5, "now")]


@pytest.mark.parametrize(
    "form",
    [
        '<font size="28">FrameCnt: {0}, DiffTime: 33ms\n[iso : 100] [color_md : default]</font>',
        "HOME(149.0251,-20.2532) 2017.08.05 14:11:5{0}\nGPS(149.0251,-20.2533,16) BAROMETER:1.9",
        "$GPRMC,12351{0},A,4807.038,N,01131.000,E,022.4,084.4,230394",
        "Speed: 4{0} km/h",
        "Mon 5 May 2025 14:11:5{0}",
        "thumbnails.jpg#xywh={0}60,0,160,90",
        json.dumps({"title": "a dog"}).replace("{", "{{").replace("}", "}}"),
    ],
)
def test_readings_are_not_speech(read, form):
    with pytest.warns(VidwhenWarning, match="holds data"):
        assert read(srt(*((n, n + 1, form.format(n)) for n in range(5)))) == []


def test_speech_with_numbers_is_speech(read):
    for texts in (
        ["It is 10:30 on 5 May", "We lead 3 to 1", "Call 555 0100 now", "2 plus 2 is 4"],
        [f"This is question {n}" for n in range(9)],
        [f"We meet at 10:{n}0 by the old station" for n in range(5)],
    ):
        assert len(read(srt(*((2 * n, 2 * n + 1, t) for n, t in enumerate(texts))))) == len(texts)


def test_a_format_that_is_not_read_is_named(tmp_path):
    for name in ("a.mp4", "a.en.sbv"):
        (tmp_path / name).write_text("0:00:02.000,0:00:05.000\nHello")
    with pytest.warns(VidwhenWarning, match="a.en.sbv.*Save it as SRT"):
        assert read_sidecars(sidecars_in(tmp_path)["a.mp4"]) == []


def test_a_track_inside_a_video_is_read_by_the_same_rules(tmp_path):
    video = write_cards(tmp_path / "a.mp4", 10, [])

    def inside(name, cues):
        (tmp_path / "s.srt").write_text(srt(*cues))
        return embedded_subtitles(
            add_tracks(video, tmp_path / name, subtitles=tmp_path / "s.srt"), 0
        )

    rolling = [(a, b, text.replace("\n", "<br>")) for a, b, text in ROLLING["two lines"]]
    assert inside("rolling.mkv", rolling) == ROLLED
    with pytest.warns(VidwhenWarning, match="subtitle track 1: holds data"):
        assert inside("drone.mkv", [(n, n + 1, f"ISO 100, H {n}.5m") for n in range(5)]) == []


def vtt(*cues):
    return "WEBVTT\n\n" + srt(*cues).replace(",", ".")


def test_each_voice_keeps_its_name(read, tmp_path):
    said = vtt((2, 5, "<v Ng &amp; Co>Yes</v>\n<v.loud Ann Lee>Yes</v>"), (6, 9, "Nobody's"))
    expected = [("Ng & Co", "Yes"), ("Ann Lee", "Yes"), (None, "Nobody's")]
    assert [(cue.speaker, cue.text) for cue in read(said)] == expected
    (tmp_path / "s.ass").write_text(ASS + "Dialogue: 0,0:00:02.00,0:00:05.00,,Bob,0,0,0,,Hi, you")
    assert [cue.speaker for cue in read_subtitles(tmp_path / "s.ass")] == ["Bob"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (
            "So<00:00:02.500><c> we</c> <00:04.000>wait",
            [(2, 2.5, "So"), (2.5, 4, " we"), (4, 5, " wait")],
        ),
        ("<00:02.200>你好<00:03.000>世界", [(2.2, 3, "你好"), (3, 5, "世界")]),
        ("retimed <00:30.000>since", []),
        ("no times at all", []),
    ],
)
def test_words_have_the_times_that_the_file_gives_and_no_others(read, text, words):
    (cue,) = read(vtt((2, 5, text)))
    assert list(cue.words) == words
    assert not words or "".join(word.text for word in cue.words) == cue.text


def test_rolling_captions_keep_the_times_of_their_new_words(read):
    cues = read(
        vtt(
            (0, 3, " \ngood<00:01.000><c> evening</c>"),
            (3, 3.01, "good evening\n "),
            (3.01, 6, "good evening\nbring<00:04.000><c> it</c><00:05.000><c> here</c>"),
        )
    )
    assert [cue.text for cue in cues] == ["good evening", "bring it here"]
    assert cues[1].words == (Word(3.01, 4, "bring"), Word(4, 5, " it"), Word(5, 6, " here"))


@pytest.mark.parametrize("texts", [["so", " we", " wait", " here"], ["我们", "在", "这里", "等"]])
def test_a_subtitle_for_each_word_gives_it_its_time(read, texts):
    words = [(n / 2, n / 2 + 0.4, text) for n, text in enumerate(texts)]
    (cue,) = read(srt(*words))
    assert (cue.text, list(cue.words)) == ("".join(texts), words)


@pytest.mark.parametrize("hour", ["01", "10"])
def test_subtitles_on_a_timelines_clock_begin_at_the_first_frame(read, hour):
    text = CLEAN.replace("00:00:0", f"{hour}:00:0")
    with pytest.warns(VidwhenWarning, match="taken as the first frame"):
        assert read(text) == [HELLO, BUDGET]
    assert read(text, duration=40_000)[0].start == 3600 * int(hour) + 2


def test_too_many_subtitles_are_refused_before_any_is_read(tmp_path, monkeypatch):
    monkeypatch.setattr("vidwhen.speech.subtitle_formats.MAX_CUES", 1)
    monkeypatch.setattr("vidwhen.speech.subtitle_formats.html_captions", None)
    (tmp_path / "a.srt").write_text(CLEAN)
    with pytest.raises(VidwhenError, match="has over 1 subtitles"):
        read_subtitles(tmp_path / "a.srt")
