"""The real verifier, in one test because it is slow to prepare."""

import pytest

import vidwhen
from tests.verifier.publisher import publishers_log_odds
from tests.videos import BLUE, RED, card, write_video
from vidwhen.encoders.load import load_encoder
from vidwhen.runtime.download import find_source
from vidwhen.verifier.load import VERIFIER, load_verifier


def square(colour, side=512):
    picture = card((255, 255, 255), (side, side)).copy()
    picture[side // 4 : -side // 4, side // 4 : -side // 4] = colour
    return picture


def test_it_gives_the_verdict_and_agrees_with_its_publishers_code(tmp_path):
    video = write_video(tmp_path / "v.mp4", 6, lambda time: square(RED if time < 3 else BLUE, 128))
    moments = vidwhen.find(video, "a blue square", verify=True)
    assert all(moment.verified for moment in moments)
    assert moments[0].found and moments[0].start >= 2.5
    assert not any(moment.found for moment in moments if moment.end <= 3)
    assert not vidwhen.find(video, "a cat sits on a blue square", verify=True)[0].found

    sentence, picture = "a green circle", square(RED)
    (expected,) = publishers_log_odds(find_source(None, VERIFIER).fetch(), picture, [sentence])
    assert expected < -2
    model = load_verifier(load_encoder().info.precision).model
    ours = model.ask(model.prefix(model.see(picture, merged=0)), model.prompt.question(sentence))
    assert ours == pytest.approx(expected, abs=1)  # 8 bits move it by a few tenths
