"""Labels, and the models that are trained on them."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError
from vidwhen.core.progress import Progress
from vidwhen.core.spans import Label
from vidwhen.exports.lists import table
from vidwhen.library.models import Model
from vidwhen.localize.trained.manifest import REPORT
from vidwhen.localize.trained.private import beside
from vidwhen.web.jobs import Job
from vidwhen.web.schemas import Json, SpanRequest, WorkspaceDep

router = APIRouter(tags=["Labels and models"])

_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"

LabelNumber = Annotated[int, Field(ge=0, lt=1 << 62)]


class ModelChoice(BaseModel):
    """A model's name, or null for none."""

    name: str | None


@dataclass(frozen=True)
class ModelList:
    """The library's models, and the name of the one in use."""

    models: list[Model]
    chosen: str | None


@router.get("/labels", response_model=list[Label])
def list_labels(work: WorkspaceDep) -> Json:
    """Every label, oldest first."""
    return Json(list(map(asdict, work.library.labels())))


@router.post("/labels", status_code=201, response_model=Label)
def add_label(work: WorkspaceDep, span: SpanRequest) -> Json:
    """Save a label. Saving the very same one again adds nothing."""
    return Json(asdict(work.library.add_label(span.id, span.start, span.end, span.text)), 201)


@router.put("/labels/{number}", response_model=Label)
def correct_label(work: WorkspaceDep, number: LabelNumber, span: SpanRequest) -> Json:
    """Correct a label's words or times. It keeps its number."""
    label = work.library.correct_label(number, span.id, span.start, span.end, span.text)
    return Json(asdict(label))


@router.delete("/labels/{number}", status_code=204)
def delete_label(work: WorkspaceDep, number: LabelNumber) -> None:
    """Delete a label."""
    work.library.remove_label(number)


@router.post("/labels/{number}/restore", response_model=Label)
def restore_label(work: WorkspaceDep, number: LabelNumber) -> Json:
    """Bring back a deleted label, even if its video has left the library."""
    return Json(asdict(work.library.restore_label(number)))


@router.get("/labels.csv", response_class=Response)
def download_labels(work: WorkspaceDep) -> Response:
    """The table that `vidwhen train` reads."""
    headers = {"Content-Disposition": 'attachment; filename="labels.csv"'}
    rows = ((label.video, label.start, label.end, label.text) for label in work.library.labels())
    text = table(("video", "start", "end", "text"), rows)
    return Response(text.encode(errors="replace"), 200, headers, "text/csv")


@router.post("/train", status_code=202, response_model=Job)
def train(work: WorkspaceDep) -> Json:
    """Train a new model on the labels. It needs the `train` extra.

    If that is under way already, the answer is that job.
    """
    if not (labels := [label for label in work.library.labels() if not label.missing]):
        raise VidwhenError("There are no labels whose videos are here. Save some first.")

    def run(job: Job, progress: Progress) -> dict[str, Any]:
        with work.library_for_job(progress) as library:
            return asdict(library.train())

    return Json(asdict(work.jobs.add("train", f"{len(labels)} labels", run)), 202)


@router.get("/models", response_model=ModelList)
def list_models(work: WorkspaceDep) -> Json:
    """The library's models, with their scores before and after, and the one in use."""
    chosen = work.library.chosen_model()
    return Json(asdict(ModelList(work.library.models(), chosen.name if chosen else None)))


@router.put("/model", status_code=204)
def choose_model(work: WorkspaceDep, choice: ModelChoice) -> None:
    """Search with this model from now on, or with none."""
    work.library.choose_model(choice.name)


@router.get("/models/{name}/report", response_class=FileResponse)
def report(work: WorkspaceDep, name: str) -> FileResponse:
    """The page that training wrote."""
    folders = [Path(model.folder) for model in work.library.models() if model.name == name]
    # The one beside the folder has the frames of the worst misses as well.
    paths = (path for folder in folders for path in (beside(folder, REPORT), folder / REPORT))
    if not (path := next(filter(Path.is_file, paths), None)):
        raise HTTPException(404, "The library has no report of such a model.")
    return FileResponse(path, headers={"Content-Security-Policy": _REPORT_POLICY})
