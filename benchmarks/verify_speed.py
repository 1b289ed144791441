"""What --verify adds to a whole `find` process, on a minute whose features are cached."""

from pathlib import Path

from vidwhen.verifier.load import load_verifier

from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from vidwhen.core.files import cache_home
from vidwhen.encoders.load import load_encoder

FIND = (*VIDWHEN, "find", DATA / "reels/val/val00.mp4", "--to", 60)
FIRST, SECOND = "children sing on a stage", "children singing a song"

if __name__ == "__main__":
    load_verifier(load_encoder().info.precision)
    with cold_cache() as environment:
        home = Path(environment["VIDWHEN_HOME"])
        (home / "verifiers").symlink_to(cache_home() / "verifiers")
        run(*FIND, FIRST, environment=environment)
        for name, arguments in {
            "without --verify": [FIRST],
            "the first answer": [FIRST, "--verify"],
            "a like sentence": [SECOND, "--verify"],
            "the same again": [SECOND, "--verify"],
        }.items():
            own = run(*FIND, *arguments, environment=environment)
            print(
                f"{name}: {own.seconds:.1f} s, {own.cpu_seconds:.1f} s of CPU, "
                f"{own.peak_megabytes:.0f} MB, {len(list(home.rglob('*-tokens.npz')))} frames seen"
            )
