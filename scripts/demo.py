"""From a fresh clone to an answer: python3 scripts/demo.py ["another sentence"] [find's flags]"""

import sys

import environment
import samples

if __name__ == "__main__":
    python = environment.set_up()
    video = samples.fetch("bikes.mp4", python)
    arguments = sys.argv[1:]
    if not arguments or arguments[0].startswith("-"):
        arguments.insert(0, "a bicycle parked against a wall")
    print(f'vidwhen find samples/{video.name} "{arguments[0]}"', *arguments[1:], file=sys.stderr)
    environment.run(python, "-m", "vidwhen", "find", video, *arguments)
