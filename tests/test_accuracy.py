"""A floor on accuracy, so that a change which loses ten points fails."""


def test_four_labelled_reels(data, tmp_path, cli):
    header, *rows = (data / "reels/val.csv").read_text("utf-8").splitlines()
    lines = [header, *(f"{data}/reels/{row}" for row in rows[:48])]
    (tmp_path / "labels.csv").write_text("\n".join(lines), "utf-8")
    report = cli("eval", tmp_path / "labels.csv", "--json").json
    assert (report["videos"], report["queries"]) == (4, 48)
    # Six points or more under the release's 77.9 and 70.8, which leaves room for rounding.
    assert report["metrics"]["mIoU"] > 71.5
    assert report["metrics"]["R1@0.7"] > 62
