"""`vidwhen mcp`, asked by the SDK's own client."""

import asyncio
import base64
import csv
import io
import json
import os
import subprocess
import sys
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

import vidwhen
from tests.test_sounds import BEEPS, RUSH, over_hiss
from tests.videos import BLUE, GREY, RED, add_tracks, card, write_cards, write_video

pytest.importorskip("mcp", reason="needs the mcp extra")

from mcp import Client, StdioServerParameters

from vidwhen.mcp import jobs, server
from vidwhen.mcp.access import Access
from vidwhen.mcp.tools import Tools


@pytest.fixture
def footage(tmp_path, tiny):
    """One video is indexed, one is in the named folder, and one is neither."""
    for name, seconds in (("indexed", 19), ("named", 17), ("private", 18)):
        (tmp_path / name).mkdir()
        write_cards(tmp_path / name / "a.mp4", seconds, [(4, 8, RED)], rate=2)
    lines = (f"00:{n // 10:02}.{n % 10}00 --> 00:{n // 10:02}.{n % 10}90" for n in range(150))
    cues = "".join(
        f"{times}\nLine {n}. {'Lunch is ready. ' * 6}\n\n" for n, times in enumerate(lines)
    )
    (tmp_path / "named/a.vtt").write_text(f"WEBVTT\n\n{cues}")
    with vidwhen.Library(tmp_path / "library") as library:
        library.index(tmp_path / "indexed")
    return tmp_path


@pytest.fixture
def ask(footage):
    """Calls one tool in this process. Returns its JSON, its content, or its error's message."""
    with vidwhen.Library(footage / "library", progress=jobs.progress) as library:
        access = Access(library, [footage / "named"], footage / "out")
        served = server.build(Tools(access, None, None, jobs.progress))

        async def call(name, arguments):
            async with Client(served) as client:
                return await client.call_tool(name, json.loads(json.dumps(arguments, default=str)))

        def run(name, **arguments):
            result = asyncio.run(call(name, arguments))
            if result.is_error:
                return result.content[0].text
            return result.structured_content or result.content

        run.served = served
        yield run


def spans(reply):
    return [(moment["start"], moment["end"]) for moment in reply["moments"]]


def test_a_client_starts_it_searches_and_hears_of_progress(footage):
    flags = ["--library", str(footage / "library"), "--folder", str(footage / "named")]
    command = StdioServerParameters(
        command=sys.executable, args=["-m", "vidwhen", "mcp", *flags], env=dict(os.environ)
    )
    reports = []

    async def on_progress(progress, total, message):
        reports.append((progress, message))

    async def session():
        async with Client(command) as client:
            tools = {tool.name: tool for tool in (await client.list_tools()).tools}
            searched = await client.call_tool("search", {"text": "a card", "top": 2})
            asked = {"video": "a.mp4", "text": "a card", "top": 2}
            return tools, searched, await client.call_tool("find", asked, 120, on_progress)

    tools, searched, found = asyncio.run(session())
    assert tools.keys() >= {"search", "find", "status", "transcript", "frames", "export"}
    writers = [name for name in tools if not tools[name].annotations.read_only_hint]
    assert writers == ["export", "count", "events"] and "paths" in tools
    assert "fractions" in tools["find"].input_schema["properties"]["region"]["description"]
    with vidwhen.Library(footage / "library") as library:
        in_python = library.search("a card", 2), vidwhen.find(footage / "named/a.mp4", "a card", 2)
    for result, moments in zip((searched, found), in_python, strict=True):
        assert json.loads(result.content[0].text) == result.structured_content
        assert spans(result.structured_content) == [(m.start, m.end) for m in moments]
    assert any(message.startswith("Watching a.mp4") for _, message in reports)
    assert [progress for progress, _ in reports] == sorted({progress for progress, _ in reports})


def test_it_reads_only_the_library_and_the_named_folder(ask, footage):
    private = footage / "private/a.mp4"
    (footage / "named/link.mp4").symlink_to(private)
    listed = {own["video"]: own["indexed"] for own in ask("videos")["videos"]}
    assert listed == {str(footage / "indexed/a.mp4"): True, str(footage / "named/a.mp4"): False}
    assert all(len(ask("frames", video=video, start=1)) == 2 for video in listed)
    for video in (private, "../private/a.mp4", "link.mp4", footage / "private/absent.mp4"):
        span = {"video": video, "start": 1, "end": 2}
        for refusal in (
            ask("find", video=video, text="a card"),
            ask("frames", **span),
            ask("transcript", video=video),
            ask("search", like=span),
            ask("search", like=video),
            ask("export", file="a.mp4", moments=[span]),
        ):
            assert "is not in the library, or in a folder" in refusal
    (footage / "private/notes.srt").write_text("1\n00:00:01,000 --> 00:00:02,000\nSecret\n")
    (footage / "named/a.srt").symlink_to(footage / "private/notes.srt")
    assert "leads out of the folders" in ask("transcript", video="a.mp4")
    (footage / "indexed/a.mp4").write_bytes(private.read_bytes())
    assert "is not in the library" in ask("frames", video=footage / "indexed/a.mp4", start=1)


def test_frames_show_the_moment_and_its_region(ask, footage):
    def picture_at(time):
        picture = card(GREY, (320, 240))
        picture[:120, 160:] = RED if time < 2 else BLUE
        return picture

    write_video(footage / "named/b.mp4", 4, picture_at, rate=2)
    content = ask("frames", video="b.mp4", start=0, end="0:04", count=2, region="0.5,0,0.5,0.5")
    assert [part.text for part in content[::2]] == ["0:01.0 (1.00 s)", "0:03.0 (3.00 s)"]
    for part, colour in zip(content[1::2], (RED, BLUE), strict=True):
        pixels = np.asarray(Image.open(io.BytesIO(base64.b64decode(part.data))))
        assert part.mime_type == "image/jpeg" and pixels.shape == (120, 160, 3)
        assert np.allclose(pixels.mean(axis=(0, 1)), colour, atol=10)


def test_frames_of_grain_stay_under_a_megabyte(ask, footage):
    grain = np.random.default_rng(0).integers(256, size=(720, 1280, 3), dtype=np.uint8)
    write_video(footage / "named/b.mp4", 1, lambda _: grain, rate=1)
    content = ask("frames", video="b.mp4", start=0, end=0.9, count=8, height=720)
    assert len(content) == 16 and 500_000 < sum(len(part.data) for part in content[1::2]) < 950_000


def test_a_long_answer_comes_in_pages_and_is_exported_whole(ask, footage):
    start = "2026-03-01T06:00:00+01:00"
    asked = {"video": "a.mp4", "text": "lunch is ready", "recorded_at": start, "all": True}
    whole = vidwhen.find(**asked | {"video": footage / "named/a.mp4"})
    reply = first = ask("find", **asked)
    listed = spans(reply)
    while "next_offset" in reply:
        assert reply["more"] and len(reply["moments"]) == 50
        listed += spans(
            reply := ask("moments", answer=reply["answer"], offset=reply["next_offset"])
        )
    assert len(listed) == first["matches"] == len(whole) > 50 and not reply["more"]
    assert listed == [(moment.start, moment.end) for moment in whole]

    table = footage / "out/lunch.csv"
    assert ask("export", file="lunch.csv", answer=first["answer"])["written"] == str(table)
    rows = list(csv.DictReader((before := table.read_text("utf-8-sig")).splitlines()))
    assert (len(rows), rows[0]["time_of_day"]) == (len(whole), "06:00:00")
    for name, cause in (("lunch.csv", "never replaced"), ("../b.csv", "outside the folders")):
        assert cause in ask("export", file=name, answer=first["answer"])
    assert table.read_text("utf-8-sig") == before and not (footage / "b.csv").exists()
    ask("export", file="cut", clips=True, moments=[{"video": "a.mp4", "start": 4, "end": 5}])
    assert [path.name for path in (footage / "out/cut").iterdir()] == ["01-a-4.0s.mp4"]


def test_a_long_transcript_comes_in_pages(ask, footage):
    first = ask("transcript", video="a.mp4")
    rest = ask("transcript", video="a.mp4", offset=first["next_offset"])
    assert len(json.dumps(first)) < 14_000 and "next_offset" not in rest
    numbers = [cue["text"].split()[1] for cue in first["cues"] + rest["cues"]]
    assert numbers == [f"{number}." for number in range(150)]
    assert "`speech` makes one" in ask("transcript", video=footage / "indexed/a.mp4")["note"]


def test_errors_and_warnings_reach_the_agent_in_its_own_terms(ask, footage):
    assert "start with `recorded_at`" in ask("find", video="a.mp4", text="a card", since="8:00")
    assert "There is no 'minscore'" in ask("search", text="a card", minscore=0.2)
    assert "not one of the last" in ask("moments", answer=7)
    (footage / "indexed/a.mp4").unlink()
    assert "is missing" in ask("search", text="a card", region=[0, 0, 0.5, 0.5])["warnings"][0]
    assert ask("status")["missing"] == 1


@pytest.fixture
def slow_find(ask, monkeypatch):
    """`find` takes 100 steps. A call is given up as soon as it hears of progress."""
    state = SimpleNamespace(begun=0, steps=0, stopped=threading.Event())

    def find(*_, progress, **__):
        state.begun += 1
        try:
            with progress("Watching", 100) as advance:
                for state.steps in range(100):
                    state.stopped.wait(0.01)
                    advance(1)
        except jobs.Cancelled:
            state.stopped.set()
            raise
        return vidwhen.Answer()

    async def give_up():
        async def on_progress(*_):
            call.cancel()

        async with Client(ask.served) as client:
            call = asyncio.create_task(client.call_tool("find", state.asked, None, on_progress))
            await asyncio.wait([call])

    state.asked, state.give_up = {"video": "a.mp4", "text": "a card"}, give_up
    monkeypatch.setattr(vidwhen, "find", find)
    return state


def test_a_call_that_is_given_up_pauses_and_carries_on_when_repeated(ask, slow_find):
    asyncio.run(slow_find.give_up())
    assert not slow_find.stopped.wait(1.5) and slow_find.steps < 99
    assert ask("find", **slow_find.asked)["moments"] == []
    assert (slow_find.begun, slow_find.steps) == (1, 99)
    ask("find", **slow_find.asked)
    assert slow_find.begun == 2


def test_a_call_that_is_not_repeated_stops_its_work(slow_find, monkeypatch):
    monkeypatch.setattr(jobs, "KEPT_SECONDS", 0.1)
    asyncio.run(slow_find.give_up())
    assert slow_find.stopped.wait(60)


def test_a_mistyped_library_never_answers_that_nothing_was_found(cli, tmp_path):
    cli("mcp", "--library", tmp_path / "typo").assert_refused("typo")
    assert not (tmp_path / "typo").exists()
    with vidwhen.Library(tmp_path / "new", create=True) as library:
        tools = Tools(Access(library, [tmp_path], tmp_path), None, None, jobs.progress)
        with pytest.raises(vidwhen.VidwhenError, match="new: this library holds no videos"):
            tools.search("a card")


def test_it_can_be_stopped_while_it_waits():
    command, pipe = [sys.executable, "-m", "vidwhen", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:
        try:
            print('{"jsonrpc": "2.0", "id": 1, "method": "ping"}', file=process.stdin, flush=True)
            assert json.loads(process.stdout.readline())["id"] == 1
            process.terminate()
            assert process.wait(60) != 0
        finally:
            process.kill()


def test_a_missing_extra_or_folder_gets_one_message(cli, tmp_path, monkeypatch):
    cli("mcp", "--folder", tmp_path / "typo").assert_refused("no such folder")
    monkeypatch.setitem(sys.modules, "mcp.server.mcpserver", None)
    cli("mcp").assert_refused('pip install ".[mcp]"')


def test_an_agent_listens_and_finds_more_of_a_sound(ask, footage):
    add_tracks(None, footage / "named/yard.wav", over_hiss(12, [(1, BEEPS), (5, RUSH), (9, BEEPS)]))
    assert "`sounds`" in ask("find", video="yard.wav", text="an alarm beeps")
    named = ask("find", video="yard.wav", text="an alarm beeps", sounds=True)
    best = named["moments"][0]
    assert best["matched"] == "sound" and "--" not in str(named["warnings"])
    like = {name: best[name] for name in ("video", "start", "end", "matched")}
    (other,) = ask("find", video="yard.wav", like=like, all=True)["moments"]
    assert {round(best["start"]), round(other["start"])} == {1, 9}
