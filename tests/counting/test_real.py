import vidwhen


def test_cars_from_above_are_counted_though_the_detector_does_not_know_them(data):
    road = data / "outdoor/overhead-road.mp4"
    cars, red, people = vidwhen.count(road, ["car", "a red car", "person"], lines="0.5,0,0.5,1")
    assert (cars.total, [crossing.direction for crossing in cars.crossings]) == (5, ["right"] * 5)
    assert [4 < crossing.time < 5 for crossing in red.crossings] == [True]
    assert people.total == 0
    assert [event.what for event in vidwhen.events(road)] == ["car"]
