"""What --verify adds to a whole `find` process, and its tower against the publisher's."""

import time
from pathlib import Path

import torch
import transformers

import vidwhen
from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from vidwhen.encoders.gemma.load import load_picture_tower
from vidwhen.encoders.gemma.source import GEMMA
from vidwhen.search.second_look import whole_picture

VIDEO = DATA / "reels/val/val00.mp4"
FIND = (*VIDWHEN, "find", VIDEO, "--to", 60)
FIRST, SECOND = "children sing on a stage", "children singing a song"
LEAST_TOKENS = 70  # that the publisher's processor offers


def processes():
    with cold_cache() as environment:
        home = Path(environment["VIDWHEN_HOME"])
        run(*FIND, FIRST, environment=environment)
        for name, arguments in {
            "without --verify": [FIRST],
            "the first answer": [FIRST, "--verify"],
            "a like sentence": [SECOND, "--verify"],
        }.items():
            done = run(*FIND, *arguments, environment=environment)
            views = len(list(home.glob("features/*/*/second-*/*")))
            print(f"{name}: {done.seconds:.1f} s, {done.peak_megabytes:.0f} MB, {views} views seen")


def towers():
    """On one core. The publisher's model gets the same frames at its least size, and at ours."""
    torch.set_num_threads(1)
    tower, recording = load_picture_tower(), vidwhen.Video(VIDEO).recording
    frames = [whole_picture(recording, time, None) for time in (5, 25, 45)]
    model = transformers.AutoModel.from_pretrained(
        GEMMA.default, revision=GEMMA.revision, dtype=torch.float32, audio_config=None
    )

    def publishers(pixels, resize):
        process = transformers.Gemma4ImageProcessorPil(
            max_soft_tokens=LEAST_TOKENS, do_resize=resize
        )
        seen, config = process([pixels], return_tensors="pt"), model.config
        count = int(seen.pop("num_soft_tokens_per_image")[0])
        ids = [2, config.boi_token_id, *[config.image_token_id] * count, config.eoi_token_id, 1]
        with torch.no_grad():  # without the processor's padding, which would only slow it
            model(torch.tensor([ids]), **{key: part[:, : 9 * count] for key, part in seen.items()})

    def seconds(embed, *arguments):
        embed(frames[0], *arguments)
        began = time.perf_counter()
        for pixels in frames:
            embed(pixels, *arguments)
        return time.perf_counter() - began

    ours = seconds(tower.embed)
    for name, resize in ((f"{LEAST_TOKENS} tokens", True), ("our size", False)):
        print(
            f"{seconds(publishers, resize) / ours:.1f} times as fast as the publisher's at {name}"
        )


if __name__ == "__main__":
    load_picture_tower()
    processes()
    towers()
