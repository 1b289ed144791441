"""The public surface, as a list of facts that a program may rely on.

`python -m tests.surface FOLDER` prints it, to be recorded with a release.
"""

import inspect
import io
import json
import re
import subprocess
import sys
from contextlib import redirect_stdout, suppress
from pathlib import Path

import httpx

import vidwhen
import vidwhen.training
from tests.made_data import MadeData
from tests.videos import RED, write_cards
from vidwhen.cli.main import main


def printed(*arguments):
    with redirect_stdout(io.StringIO()) as output, suppress(SystemExit):
        main(list(map(str, arguments)))
    return output.getvalue()


def flags():
    for command in re.findall(r"(?m)^    (\w+)", printed("--help")):
        usage = printed(command, "--help").split("\n\n")[0]
        for flag, value in re.findall(r"(--[\w-]+)(\s+[A-Z{])?", usage):
            yield f"{command} {flag}{' VALUE' * bool(value)}"


def python_names():
    for module in (vidwhen, vidwhen.training):
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            yield path
            if inspect.isfunction(thing):
                yield from parameters(path, thing)
            for base in getattr(thing, "__mro__", ()):
                if base.__module__.startswith("vidwhen"):
                    yield from members(path, base)


def members(path, kind):
    for name in (*vars(kind), *vars(kind).get("__annotations__", ())):
        if not name.startswith("_") or name in ("__init__", "__enter__"):
            yield f"{path}.{name}"
            if inspect.isfunction(member := vars(kind).get(name)):
                yield from parameters(f"{path}.{name}", member)


def parameters(path, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        yield f"{path}({parameter.name})"
        if parameter.kind is parameter.POSITIONAL_OR_KEYWORD:
            yield f"{path}({parameter.name}) is argument {place}"
        if parameter.default is not parameter.empty:
            yield f"{path}({parameter.name}) is optional"


def routes(folder):
    command = [sys.executable, "-m", "vidwhen", "serve", "--library", folder, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, _, token = server.stdout.readline().strip().partition("?token=")
            asking = {"headers": {"Authorization": f"Bearer {token}"}, "trust_env": False}
            api = httpx.get(f"{address}openapi.json", **asking, timeout=60).json()
        finally:
            server.terminate()

    def fields(path, schema):
        if "$ref" in schema:
            schema = api["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
        for name, inner in schema.get("properties", {}).items():
            yield f"{path}.{name}"
            yield from fields(f"{path}.{name}", inner)
        for inner in (*schema.get("anyOf", ()), *filter(None, [schema.get("items")])):
            yield from fields(path, inner)
        yield from (f"{path} = {value}" for value in schema.get("enum", ()))

    for path, methods in api["paths"].items():
        for method, about in methods.items():
            route = f"{method.upper()} {path}"
            yield from (f"{route} ?{own['name']}" for own in about.get("parameters", ()))
            bodies = {"body": about.get("requestBody", {})} | about["responses"]
            for name, body in bodies.items():
                if body and name != "422":
                    yield f"{route} {name}"
                    schema = body.get("content", {}).get("application/json", {}).get("schema", {})
                    yield from fields(f"{route} {name}", schema)


def keys(path, value):
    if isinstance(value, dict):
        for key, inner in value.items():
            yield f"{path}.{key}"
            if key != "blind":  # its keys name the windows that suit the labels
                yield from keys(f"{path}.{key}", inner)
    for inner in value if isinstance(value, list) else ():
        yield from keys(path, inner)


def json_keys(folder):
    video = write_cards(folder / "a.mp4", 8, [(2, 4, RED)], rate=2)
    (folder / "s.txt").write_text("a card\n")
    made, library = MadeData(folder / "made"), ("--library", folder / "library")
    labels, features = made.plain("labels.csv", 12), ("--features", made.features)
    (folder / "c.json").write_text(json.dumps(made.settings(epochs=1, backbone="dtsg")))
    model = ("--model", folder / "model", *features)
    commands = {
        "find": ("find", video, "a card", "--export", folder / "moments.json", "--guesses"),
        "find --sentences": ("find", video, "--sentences", folder / "s.txt"),
        "info": ("info", video),
        "index": ("index", video, folder / "typo.mp4", *library),
        "search": ("search", "a card", *library, "--export", folder / "moments.csv", "--guesses"),
        "status": ("status", *library),
        "prune": ("prune", *library),
        "remove": ("remove", video, *library),
        "analyze": ("analyze", labels),
        "train": ("train", labels, "--out", model[1], "--config", folder / "c.json", *features),
        "eval": ("eval", labels, *model),
    }
    for name, command in commands.items():
        yield from keys(name, json.loads(printed(*command, "--json")))
    printed("predict", labels, *model, "--out", folder / "out.jsonl")
    yield from keys("predict", json.loads((folder / "out.jsonl").read_text().splitlines()[0]))
    yield from keys("--export json", json.loads((folder / "moments.json").read_text()))
    header = (folder / "moments.csv").read_text("utf-8-sig").splitlines()[0]
    yield from (f"--export csv column {n} is {name}" for n, name in enumerate(header.split(",")))


def surface(folder):
    parts = (flags(), python_names(), json_keys(folder), routes(folder / "library"))
    return sorted({fact for part in parts for fact in part})


if __name__ == "__main__":
    print("\n".join(surface(Path(sys.argv[1]))))
