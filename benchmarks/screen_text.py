"""Finding captions drawn over real footage, and what reading a talk's slides adds to indexing it.

python -m benchmarks.screen_text FOLDER captions
python -m benchmarks.screen_text FOLDER talk

The videos are made in FOLDER, and kept between runs.
"""

import csv
import itertools
import json
import random
import sys
from pathlib import Path

import av
import matplotlib
from PIL import Image, ImageDraw, ImageFont

from benchmarks.common import DATA, VIDWHEN, cold_cache, run
from scripts import samples

SIZE = (1280, 720)
FONTS = Path(matplotlib.get_data_path(), "fonts/ttf")
FACES = ("DejaVuSans", "DejaVuSans-Bold", "DejaVuSerif", "DejaVuSansMono", "STIXGeneralItalic")
STYLES = ("outline", "box", "shadow", "plain")
CAPTIONS, CAPTION_RATE = 40, 10
SLIDES, SLIDE_SECONDS, TALK_RATE = 8, 30, 25


def font(face, size):
    return ImageFont.truetype(FONTS / f"{face}.ttf", size)


def phrases(seed):
    """Of three to seven words from Charades' scripts, and with no two alike."""
    with next(DATA.glob("charades/*train*.csv")).open() as file:
        scripts = [row["script"] for row in csv.DictReader(file)]
    chance = random.Random(seed)
    words = sorted({w for text in scripts for w in text.split() if w.isalpha() and w.islower()})
    while True:
        yield " ".join(chance.sample(words, chance.randint(3, 7))).capitalize()


def pictures(paths, size, rate, seconds=10):
    """The first seconds of each video in turn, without end."""
    for path in itertools.cycle(paths):
        with av.open(str(path)) as file:
            tick = 0
            for frame in file.decode(video=0):
                if frame.time >= seconds:
                    break
                while tick <= frame.time * rate:
                    yield frame.to_image(width=size[0], height=size[1])
                    tick += 1


def write(path, images, rate, options):
    aside = path.with_suffix(".part.mp4")
    with av.open(str(aside), "w") as file:
        stream = file.add_stream("libx264", rate, options)
        stream.width, stream.height = SIZE
        for image in images:
            file.mux(stream.encode(av.VideoFrame.from_image(image)))
        file.mux(stream.encode())
    aside.replace(path)


def plan_captions(seed, count):
    chance, time, plan = random.Random(seed), 1.0, []
    for text in itertools.islice(phrases(seed), count):
        end = time + chance.uniform(1.5, 4)
        look = (chance.choice(FACES), chance.randint(20, 44), chance.choice(STYLES))
        plan.append((time, end, text, *look, chance.choice((0.9, 0.9, 0.75, 0.5, 0.1))))
        time = end + chance.choice((0, 0, 0.5, 1.5))
    return plan


def draw_caption(image, text, face, size, style, down):
    draw = ImageDraw.Draw(image, "RGBA")
    while font(face, size).getlength(text) > SIZE[0] - 40:
        size -= 2
    place, how = (SIZE[0] / 2, down * SIZE[1]), {"font": font(face, size), "anchor": "mm"}
    if style == "box":
        draw.rectangle(draw.textbbox(place, text, **how, stroke_width=8), fill=(0, 0, 0, 160))
    elif style == "shadow":
        draw.text((place[0] + 2, place[1] + 2), text, "black", **how)
    draw.text(
        place, text, "white", **how, stroke_width=2 * (style == "outline"), stroke_fill="black"
    )


def captioned(folder, *, tune):
    """The footage for tuning is other than that for the report."""
    plan = plan_captions(int(tune), CAPTIONS // (1 + tune))
    if not (path := folder / f"captions{'-tune' * tune}.mp4").exists():
        if tune:
            footage = [DATA / "containers/media__edit_list_positive_shift.mp4"]
            footage += [samples.fetch("carphone_pristine.mp4"), DATA / "cameras/car-detection.mp4"]
            footage += sorted(DATA.glob("reels/**/train*.mp4"))[:1]
        else:
            footage = [samples.fetch("bigbuckbunny.mp4"), samples.fetch("bikes.mp4")]
            footage += [DATA / "containers/mediabunny__video-h265.mp4"]
            footage += [DATA / "cameras/one-by-one-person-detection.mp4"]
            footage += sorted(DATA.glob("charades-videos/*.mp4"))[:3]

        def images():
            ticks = range(round((plan[-1][1] + 1) * CAPTION_RATE))
            for tick, image in zip(ticks, pictures(footage, SIZE, CAPTION_RATE), strict=False):
                for start, end, *caption in plan:
                    if start <= tick / CAPTION_RATE < end:
                        draw_caption(image, *caption)
                yield image

        write(path, images(), CAPTION_RATE, {"preset": "superfast"})
    return path, plan


def measure_captions(folder):
    path, plan = captioned(folder, tune=False)
    absent = list(itertools.islice(phrases(2), len(plan)))
    (asked := folder / "sentences.txt").write_text("\n".join([own[2] for own in plan] + absent))
    with cold_cache() as environment:
        for name, flags in (("The picture alone", ()), ("With --screen-text", ("--screen-text",))):
            command = (*VIDWHEN, "find", path, "--sentences", asked, "--json", *flags)
            done = run(*command, environment=environment)
            best = [answer["moments"][0] for answer in json.loads(done.output)["results"]]
            found = sum(
                own["found"] and abs(own["start"] - start) <= 1 and abs(own["end"] - end) <= 1
                for own, (start, end, *_) in zip(best, plan, strict=False)
            )
            wrong = sum(own["found"] for own in best[len(plan) :])
            print(
                f"{name}: {found} of {len(plan)}, and {wrong} of {len(absent)} absent ones", end=""
            )
            print(f" ({done.cpu_seconds:.0f} s of a core for {plan[-1][1] + 1:.0f} s)")


def talk(folder):
    """Slides whose points appear one by one, with a footer, a clock and a speaker in the corner."""
    words = phrases(3)
    slides = [list(itertools.islice(words, 5)) for _ in range(SLIDES)]
    if (path := folder / "talk.mp4").exists():
        return path, slides

    def images():
        speaker = pictures([samples.fetch("carphone_pristine.mp4")], (264, 216), TALK_RATE)
        for second in range(SLIDES * SLIDE_SECONDS):
            title, *points = slides[second // SLIDE_SECONDS]
            draw = ImageDraw.Draw(image := Image.new("RGB", SIZE, "white"))
            draw.text((60, 50), " ".join(title.split()[:4]), "navy", font("DejaVuSans-Bold", 44))
            for row, point in enumerate(points[: 1 + second % SLIDE_SECONDS // 6]):
                draw.text((80, 170 + 70 * row), f"• {point}", "black", font("DejaVuSans", 28))
            footer = font("DejaVuSans", 16)
            draw.text((60, 685), "Household Studies Meeting", "grey", footer)
            draw.text((860, 685), f"10:{second // 60:02}:{second % 60:02}", "grey", footer)
            for face in itertools.islice(speaker, TALK_RATE):
                image.paste(face, (1000, 490))
                yield image

    write(path, images(), TALK_RATE, {"preset": "veryfast"})
    return path, slides


def measure_talk(folder):
    path, slides = talk(folder)
    runs = {False: [], True: []}
    for reads in (False, True, True, False):  # so that a drift in speed cancels
        with cold_cache() as environment:
            library = ("--library", Path(environment["VIDWHEN_HOME"], "library"))
            flags = ["--screen-text"] * reads
            runs[reads].append(
                run(*VIDWHEN, "index", path, *library, *flags, environment=environment)
            )
            if reads and len(runs[reads]) == 1:
                points = [point for slide in slides for point in slide[1:]]
                (asked := folder / "sentences.txt").write_text("\n".join(points))
                command = (*VIDWHEN, "search", "--sentences", asked, *library, "--json")
                answers = json.loads(run(*command, environment=environment).output)["results"]
                best = [answer["moments"][0] for answer in answers]
    found = sum(
        own["found"]
        and abs(own["start"] - (number // 4 * SLIDE_SECONDS + number % 4 * 6)) <= 1
        and abs(own["end"] - (number // 4 + 1) * SLIDE_SECONDS) <= 1
        for number, own in enumerate(best)
    )
    print(f"{found} of {len(best)} points found, with both ends within a second")
    for name in ("seconds", "cpu_seconds"):
        plain, reading = (sum(getattr(own, name) for own in runs[k]) / 2 for k in (False, True))
        print(f"{name}: {plain:.1f}, and {reading:.1f} with --screen-text ({reading / plain:.2f})")


if __name__ == "__main__":
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    {"captions": measure_captions, "talk": measure_talk}[sys.argv[2]](Path(sys.argv[1]).absolute())
