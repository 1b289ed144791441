import csv
import datetime
import json
import re

import openpyxl
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tests.videos import write_cards
from vidwhen import VidwhenError, VidwhenWarning
from vidwhen.core.text_files import text_encoding
from vidwhen.datasets.read import read_labels
from vidwhen.datasets.sentences import read_sentences
from vidwhen.exports.lists import table

ROWS = [("a.mp4", "a café, at night", ((1.5, 83.25),)), ("b.mp4", "a dog", ((0, 4),))]
CLEAN = 'video,start,end,text\na.mp4,1.5,83.25,"a café, at night"\nb.mp4,0,4,a dog\n'
SAVED = {
    "clean": CLEAN,
    "semicolons": "Video;Start;End;Sentence\na.mp4;1,5;83,25;a café, at night\nb.mp4;0;4;a dog",
    "tabs": "query\tfile\tin\tout\na café, at night\ta.mp4\t0:01.5\t1:23.25\na dog\tb.mp4\t0\t4s",
    "title and gaps": "My labels,,,\n\n" + CLEAN.replace("\n", "\n,,,\n"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "milliseconds": CLEAN.replace("start,end", "start (ms),end_ms")
    .replace("1.5,83.25", "1500,83250")
    .replace(",4,", ",4000,"),
    "json lines": "\n".join(
        json.dumps({"video": video, "sentence": text, "start": span[0][0], "end": span[0][1]})
        for video, text, span in ROWS
    ),
}


def rows_of(path, **options):
    return [(e.video, e.text, e.spans) for e in read_labels(path, **options).examples]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_labels(tmp_path, way, encoding):
    (tmp_path / "labels").write_bytes(SAVED[way].encode(encoding))
    assert rows_of(tmp_path / "labels") == ROWS


def test_a_code_page_must_be_named(tmp_path):
    (tmp_path / "labels").write_bytes(CLEAN.encode("cp1252"))
    with pytest.raises(VidwhenError, match="labels, line 2: is not UTF-8"):
        rows_of(tmp_path / "labels")
    with text_encoding("cp1252"):
        assert rows_of(tmp_path / "labels") == ROWS


def test_a_workbook_with_a_cover_sheet_and_clock_cells(tmp_path):
    book = openpyxl.Workbook()
    sheet = book.create_sheet()
    sheet.append(["Video", "Start", "End", "Text"])
    sheet.append(["a.mp4", 1.5, datetime.timedelta(seconds=83.25), "a café, at night"])
    sheet.append(["b.mp4", 0, datetime.time(0, 0, 4), "a dog"])
    book.save(tmp_path / "labels.xlsx")
    assert rows_of(tmp_path / "labels.xlsx") == ROWS


HEADER, DOG, CAT = (
    ["video", "start", "end", "text"],
    ["a.mp4", 1, 2, "a dog"],
    ["b.mp4", 3, 4, "a cat"],
)


@pytest.mark.parametrize(
    ("first", "state", "texts", "told"),
    [
        ([HEADER, DOG], "visible", ["a dog", "a cat"], '2 sheets.*"Sheet", "second"'),
        ([HEADER, DOG], "hidden", ["a cat"], 'hidden sheet "Sheet" was left out'),
        ([DOG], "visible", ["a cat"], 'sheet "Sheet" has no `video`'),
        ([["video", "text"], ["a", "b"]], "visible", ["a cat"], 'sheet "Sheet": it has no `start`'),
        ([HEADER, ["a", 2, 1, "b"]], "visible", ["a cat"], 'sheet "Sheet", row 2: it starts'),
    ],
)
def test_no_sheet_is_lost_in_silence(tmp_path, first, state, texts, told):
    book = openpyxl.Workbook()
    for sheet, rows in ((book.active, first), (book.create_sheet("second"), [HEADER, CAT])):
        for row in rows:
            sheet.append(row)
    book.active, book["Sheet"].sheet_state = 1, state
    book.save(tmp_path / "labels.xlsx")
    with pytest.warns(VidwhenWarning) as caught:
        rows = rows_of(tmp_path / "labels.xlsx", skip_bad_rows=True)
    assert [text for _, text, _ in rows] == texts
    assert any(re.search(told, str(warning.message)) for warning in caught)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text",
    [
        'video,start,end,text\na,1,5,"cut she says\na,6,9,a dog\na,10,15,a 27"\nb,1,2,a cat',
        'text,start,end,video\n"cut she says,0:01,0:05,a\na 27",6,9,b',
        'video,text\na.mp4,"cut she says\nb.mp4,a 27"',
        'video,start,end,text\na.mp4,6,9,"\na.mp4,10,15,"\nb.mp4,1,2,a cat',
        'video,start,end,text\n",6,9,a dog\n",10,15,a cat',
        'video,text\nv1, "\nv2, "',
        'text,video\n",v1\n",v2',
    ],
)
def test_stray_quotation_marks_cannot_swallow_rows(tmp_path, text, separator):
    (tmp_path / "labels").write_text(text.replace(",", separator))
    with pytest.raises(VidwhenError, match="row 2: has a quotation mark"):
        read_labels(tmp_path / "labels", timed=False)


@pytest.mark.parametrize("mark", ['""""', "\u201d", "''", "\u3003", "Ditto"])
def test_a_ditto_mark_that_a_spreadsheet_saved_means_the_cell_above(tmp_path, mark):
    text = f"video,start,end,text\na.mp4,1,2,a dog\n{mark},3,4,{mark}\nb.mp4,5,6,{mark}\n"
    (tmp_path / "labels").write_text(text, "utf-8")
    rows = [(video, text) for video, text, _ in rows_of(tmp_path / "labels")]
    assert rows == [("a.mp4", "a dog"), ("a.mp4", "a dog"), ("b.mp4", "a dog")]


def test_too_many_rows_are_refused_before_any_is_split(tmp_path, monkeypatch):
    (tmp_path / "labels").write_text("video,start,end,text\n" + "a,1,2,b\n" * 2_000_000)
    monkeypatch.setattr(csv, "reader", None)
    with pytest.raises(VidwhenError, match="over 2,000,000 rows"):
        read_labels(tmp_path / "labels")


def test_a_cell_may_have_two_lines(tmp_path):
    (tmp_path / "labels").write_text('video,start,end,text\na,1,2,"a dog,\n2 cats, 3 hens, a cow"')
    assert rows_of(tmp_path / "labels") == [("a", "a dog,\n2 cats, 3 hens, a cow", ((1, 2),))]


def test_a_choice_between_two_columns_of_text_is_admitted(tmp_path):
    row = {"video": "a", "start": 1, "end": 2, "Label": "dog", "description": "a dog"}
    for text in (json.dumps(row), table(list(row), [list(row.values())])):
        (tmp_path / "labels").write_text(text, "utf-8")
        with pytest.warns(VidwhenWarning, match='from "description", and not from "Label"'):
            assert rows_of(tmp_path / "labels") == [("a", "a dog", ((1, 2),))]


@given(st.text("'=+-@\uff1d\",a \n", max_size=5))
@example(start="' -")
@example(start=",\n")
def test_our_own_csv_reads_back_as_it_was_written(tmp_path_factory, start):
    path, text = tmp_path_factory.mktemp("table") / "a", f"{start}x".strip()
    path.write_bytes(table(HEADER, [["-a.mp4", 1.234, 1234.5, text]]).encode())
    assert rows_of(path) == [("-a.mp4", text, ((1.234, 1234.5),))]


def test_eval_names_a_label_past_its_videos_end(tmp_path, cli):
    write_cards(tmp_path / "a.mp4", 3, [])
    (tmp_path / "labels").write_text("video,start,end,text\na.mp4,1,2,a dog\na.mp4,70,80,a cat")
    answer = {"video": "a.mp4", "text": "a dog", "moments": [[1, 2]]}
    (tmp_path / "answers").write_text(json.dumps(answer))
    outcome = cli("eval", tmp_path / "labels", "--predictions", tmp_path / "answers", "--json")
    assert "row 3: it starts at 70 s, after the video's end at 3 s" in outcome.err
    assert not outcome.out


def test_bad_rows_are_counted_and_named(tmp_path):
    (tmp_path / "labels").write_text(CLEAN + "c.mp4,9,2,a cat\nc.mp4,x,2,a cat\nc.mp4,1,2,a, b\n")
    with pytest.raises(VidwhenError, match=r"3 of 5 rows .*row 4.*row 5.*--skip-bad-rows"):
        rows_of(tmp_path / "labels")
    with pytest.warns(VidwhenWarning, match="skipped 3 of 5") as caught:
        assert rows_of(tmp_path / "labels", skip_bad_rows=True) == ROWS
    assert all(f"row {number}" in str(caught[0].message) for number in (4, 5, 6))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("a.mp4,1,2,a dog", "no header"),
        ("video,text\na.mp4,a dog", "`start` or `end`"),
        ("video,start,end,text,Text\n", "two 'text' columns"),
        ("video,start,end,text\n", "no rows"),
        ('video,start,end,text\na.mp4,1,2,"a dog\nb.mp4,1,2,a cat', "quotation mark"),
        ('{"a":' * 100_000, "nested too deeply"),
    ],
    ids=range(6),
)
def test_unusable_tables_name_the_cause(tmp_path, content, cause):
    (tmp_path / "labels").write_text(content)
    with pytest.raises(VidwhenError, match=cause):
        read_labels(tmp_path / "labels")


@given(
    texts=st.lists(st.text("ab,;\t\"'|é=", max_size=8), min_size=1, max_size=4),
    separator=st.sampled_from(",;\t|"),
)
def test_any_sentence_survives_a_table(tmp_path_factory, texts, separator):
    path, texts = tmp_path_factory.mktemp("table") / "a", [f"x{text}x" for text in texts]
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = [("video", "start", "end", "text"), *(("a.mp4", 1, 2, text) for text in texts)]
        csv.writer(file, delimiter=separator).writerows(rows)
    assert [text for _, text, _ in rows_of(path)] == texts


def test_a_file_of_sentences(tmp_path):
    (tmp_path / "s").write_bytes('a dog,,\r\n\r\n"a café, at night"\r\n'.encode("utf-16"))
    assert read_sentences(tmp_path / "s") == ["a dog", "a café, at night"]


def test_quotation_marks_that_were_typed_stay_in_a_sentence(tmp_path):
    typed = ['"cut" she says', '"stop", then "go"', 'a 27" screen', '"open', "a dog, a cat"]
    (tmp_path / "s").write_text("\n".join([*typed, '"she says ""cut"""']))
    assert read_sentences(tmp_path / "s") == [*typed, 'she says "cut"']
