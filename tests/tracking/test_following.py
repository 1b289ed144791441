"""What is a thing, what is not, and where each one goes."""

import av
import cv2
import numpy as np
import pytest

from tests.tracking.scenes import (
    BLUE,
    HEIGHT,
    RED,
    WIDTH,
    YELLOW,
    PaintEncoder,
    across,
    draw,
    ground,
)
from vidwhen.core.track import MOST_AT_ONCE
from vidwhen.media.probe import probe
from vidwhen.tracking.crops import crops_at
from vidwhen.tracking.tracked import is_fixed_camera, track_video

GROUND = ground()
ROWS, COLUMNS = np.mgrid[:HEIGHT, :WIDTH].astype(np.float32)


def chance(time):
    return np.random.default_rng(round(time * 100))


@pytest.mark.parametrize(("colour", "name"), [(RED, "car"), (YELLOW, "")])
def test_a_thing_is_followed_from_edge_to_edge_with_few_looks(follow, detector, colour, name):
    (track,) = follow(7, lambda t: draw(GROUND, colour, across(t, 1, 6))).tracks
    assert (track.name, track.moves) == (name, True)
    assert (track.start, track.end) == pytest.approx((1.3, 5.7), abs=0.25)
    for time in (2, 3.5, 5):
        assert track.box_at(time).centre == pytest.approx((across(time, 1, 6), 0.5), abs=0.02)
    assert detector.looks <= 6
    paint, grass = (np.divide(c, np.linalg.norm(c)) for c in (colour, (100, 130, 100)))
    assert track.embeddings[0] @ paint > 0.99 and track.backgrounds[0] @ grass > 0.99


def test_boxes_and_crops_are_of_the_upright_picture(film):
    def stored(time):
        return np.rot90(draw(GROUND, RED, across(time, 0, 4), 0.25), -1).copy()

    path = film(4, stored, setup=lambda stream: stream.set_display_rotation(90))
    (track,) = track_video(path, PaintEncoder()).tracks
    assert track.box_at(1).centre == pytest.approx((0.2, 0.25), abs=0.02)
    for crop in crops_at(path, probe(path), [(t, track.box_at(t)) for t in (3, 1)], 32):
        assert crop[16, 11].tolist() == pytest.approx(RED, abs=30)


def test_two_that_pass_each_other_keep_their_tracks(follow):
    def scene(time):
        x = across(time, 0, 6)
        return draw(draw(GROUND, BLUE, x), (30, 20, 120), 1 - x, 0.55)

    ways = [track.boxes[-1, 0] - track.boxes[0, 0] for track in follow(6, scene).tracks]
    assert sorted(ways) == pytest.approx([-0.95, 0.95], abs=0.1)


def test_a_faint_figure_is_followed_in_a_dark_sensors_noise(follow):
    def scene(time):
        dark = 0.2 * draw(GROUND, (50, 50, 50), across(time, 0, 6), size=(7, 16))
        return np.uint8((dark + chance(time).normal(0, 4, (HEIGHT, WIDTH, 1))).clip(0, 255))

    (track,) = follow(6, scene).tracks
    assert track.end - track.start > 4


def rain(time):
    picture = GROUND // 2
    for x, y in chance(time).integers(0, (WIDTH, HEIGHT), (50, 2)).tolist():
        cv2.line(picture, (x, y), (x + 2, y + 12), (220, 220, 220), 1, cv2.LINE_AA)
    return picture


def leaves(time):
    sway = 5 * np.sin(3 * time + ROWS / 20) * np.exp(-(COLUMNS**2 + ROWS**2) / 70**2)
    return cv2.remap(GROUND, np.float32(COLUMNS + sway), ROWS, 1, borderMode=cv2.BORDER_REFLECT)


def headlight(time):
    beam = np.exp(-((COLUMNS - WIDTH * across(time, 0, 5)) ** 2 + (ROWS - 70) ** 2) / 30**2)
    return np.uint8(GROUND * (0.3 + 0.9 * beam[..., None]))


def infrared(time):
    return GROUND if time < 2.5 else np.repeat(255 - GROUND[..., 1:2], 3, axis=2)


def clock(time):
    return cv2.putText(GROUND.copy(), f"12:00:{time + 7:04.1f}", (4, 14), 0, 0.5, (255,) * 3, 2)


@pytest.mark.parametrize("scene", [rain, leaves, headlight, infrared, clock])
def test_weather_light_and_clocks_are_no_things_and_no_cuts(film, scene):
    found = track_video(path := film(5, scene), PaintEncoder())
    assert (found.tracks, found.cuts, found.camera_moving) == ((), (), ())
    assert is_fixed_camera(path)


def test_what_is_parked_is_present_throughout_and_does_not_move(follow):
    yard = draw(GROUND, RED, 0.5, 0.45, (30, 20))
    car, walker = follow(5, lambda t: draw(yard, BLUE, across(t, 0.5, 4.5))).tracks
    assert (car.name, car.moves, car.start, car.end) == ("car", False, 0, 5)
    assert (walker.name, walker.moves) == ("person", True)


@pytest.mark.parametrize("hop", [0, 0.015])
def test_each_visit_to_a_perch_is_a_track_though_nothing_travels(follow, hop):
    def scene(time):
        perched = 2 <= time < 5 or 10 <= time < 12
        return draw(GROUND, BLUE, 0.5 + hop * (int(3 * time) % 2)) if perched else GROUND

    stays = [(track.start, track.end) for track in follow(14, scene).tracks if track.moves]
    assert stays == [pytest.approx(stay, abs=0.25) for stay in ((2, 5), (10, 12))]


def test_a_car_that_drives_off_is_one_track_and_leaves_no_ghost(follow):
    (car,) = follow(10, lambda t: draw(GROUND, RED, 0.3 + 0.4 * max(t - 7, 0))).tracks
    assert car.moves and (car.start, car.end) == pytest.approx((0, 8.8), abs=0.3)


def test_one_who_leaves_and_comes_back_is_two_stays_of_one_individual(follow):
    first, second = follow(11, lambda t: draw(GROUND, BLUE, 1.6 - 0.3 * abs(t - 5.5))).tracks
    assert (first.end, second.start) == pytest.approx((3.6, 7.4), abs=0.3)
    assert first.individual == second.individual


@pytest.mark.parametrize("bars", [0, 22])
def test_no_track_crosses_a_cut(follow, bars):
    def scene(time):
        picture = draw(GROUND if time < 3 else other, RED, across(time, 0, 6))
        picture[:bars] = picture[HEIGHT - bars :] = 0
        return picture

    other = ground(1)
    found = follow(6, scene)
    before, after = found.tracks
    assert found.cuts == (3,) and not found.camera_moves
    assert before.end <= 3 <= after.start and before.individual != after.individual


def test_a_pan_is_told_and_a_thing_is_followed_through_it(film):
    def scene(time):
        left = round(40 * np.clip(time - 2, 0, 3))
        return draw(wide[:, left : left + WIDTH], BLUE, across(time, 0, 7))

    wide = ground(width=2 * WIDTH)
    found = track_video(path := film(7, scene), PaintEncoder())
    assert found.camera_moving == (pytest.approx((2, 5), abs=0.3),)
    assert not found.cuts and len(found.tracks) == 1 and not is_fixed_camera(path)


def test_more_things_than_the_limit_are_told(follow):
    def scene(time):
        picture = GROUND
        for row, column in np.ndindex(8, 9):
            picture = draw(picture, RED, 0.05 + column / 10 + time / 16, 0.07 + row / 8, (8, 8))
        return picture

    found = follow(2, scene)
    assert found.crowded and len(found.tracks) > MOST_AT_ONCE / 2


@pytest.mark.parametrize(("seconds", "size"), [(0.1, (64, 48)), (2, (2, 2)), (2, (400, 6))])
def test_a_single_frame_or_a_sliver_has_no_things(follow, seconds, size):
    assert not follow(seconds, lambda t: np.full((*size[::-1], 3), 50 + 40 * t, np.uint8)).tracks


def test_skimming_reads_a_copy_whose_only_key_frame_is_hidden(film, monkeypatch, tmp_path):
    whole = film(6, lambda t: draw(GROUND, RED, across(t, 2, 6)))
    with av.open(whole) as source, av.open(trimmed := tmp_path / "trimmed.mp4", "w") as copy:
        stream = copy.add_stream_from_template(video := source.streams.video[0])
        for packet in (packet for packet in source.demux() if packet.size):
            packet.pts = packet.dts = packet.pts - video.time_base.denominator
            packet.stream = stream
            copy.mux(packet)
    monkeypatch.setattr("vidwhen.tracking.reading.is_heavy", lambda info: True)
    (track,) = track_video(trimmed, PaintEncoder()).tracks
    assert track.box_at(3).centre[0] == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("noise", [0, 2])
def test_skimming_finds_what_comes_and_goes_between_key_frames(follow, monkeypatch, noise):
    def scene(time):
        picture = draw(GROUND, RED, across(time, 6.5, 7.8), size=(40, 30))
        return np.uint8((picture + chance(time).normal(0, noise, (HEIGHT, WIDTH, 1))).clip(0, 255))

    monkeypatch.setattr("vidwhen.tracking.reading.is_heavy", lambda info: True)
    (track,) = follow(14, scene, options={"g": "20", "sc_threshold": "0", "crf": "23"}).tracks
    assert (track.start, track.end) == pytest.approx((6.6, 7.7), abs=0.25)
