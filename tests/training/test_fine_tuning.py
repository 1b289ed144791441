import numpy as np
import pytest

import vidwhen
from tests.made_data import MadeData


def test_a_few_labels_go_further_from_a_saved_model(tmp_path, cli):
    made = MadeData(tmp_path / "data")
    many, few, test = (made.plain(f"{n}.csv", n) for n in (300, 12, 60))
    settings = made.settings(backbone="vslbase", epochs=12, learning_rate=1e-2, dropout=0)
    vidwhen.train(many, tmp_path / "first", config=settings, features=made.features)
    vidwhen.train(few, tmp_path / "afresh", config=settings, features=made.features, epochs=2)
    made.glove.unlink()  # the model has its own copy
    flags = ("--features", made.features, "--epochs", 2, "--start-from", tmp_path / "first")
    tuned = cli("train", few, "--out", tmp_path / "tuned", *flags, "--json").json
    assert (tuned["backbone"], tuned["config"]["width"], tuned["epochs"]) == ("vslbase", 16, 2)
    assert made.recall(tmp_path / "tuned", test) > made.recall(tmp_path / "afresh", test) + 0.3

    other = ("train", few, "--out", tmp_path / "other", *flags)
    cli(*other, "--backbone", "dtsg").assert_refused("backbone", "cannot change")
    for path in made.features.iterdir():
        np.save(path, np.load(path)[:, :8])
    with pytest.raises(vidwhen.VidwhenError, match="widths"):
        vidwhen.train(few, tmp_path / "x", start_from=tmp_path / "first", features=made.features)
