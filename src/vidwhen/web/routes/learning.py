"""Labels, and the models that are trained on them."""

from dataclasses import asdict, dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException
from fastapi.responses import FileResponse, Response
from pydantic import BaseModel, Field

from vidwhen.core.errors import VidwhenError, warn
from vidwhen.core.progress import Progress
from vidwhen.library.db.labels import Label
from vidwhen.localize.trained.manifest import REPORT
from vidwhen.web.jobs import Job
from vidwhen.web.models import Model, labels_table
from vidwhen.web.schemas import Json, SpanRequest, WorkspaceDep

router = APIRouter(tags=["Labels and models"])

_REPORT_POLICY = "sandbox; default-src 'none'; img-src data:; style-src 'unsafe-inline'"


class ModelChoice(BaseModel):
    name: str | None


@dataclass(frozen=True)
class ModelList:
    models: list[Model]
    chosen: str | None


@router.get("/labels", response_model=list[Label])
def list_labels(work: WorkspaceDep) -> Json:
    """Every label, oldest first."""
    return Json(list(map(asdict, work.labels.all())))


@router.post("/labels", status_code=201, response_model=Label)
def add_label(work: WorkspaceDep, span: SpanRequest) -> Json:
    """Save a label. It replaces one with the same words that it overlaps by half."""
    recording = work.recording(span.id, present=False)
    return Json(asdict(work.labels.add(recording, span.start, span.end, span.text)), 201)


@router.delete("/labels/{number}", status_code=204)
def delete_label(work: WorkspaceDep, number: Annotated[int, Field(ge=0, lt=1 << 62)]) -> None:
    """Delete a label."""
    work.labels.remove(number)


@router.get("/labels.csv", response_class=Response)
def download_labels(work: WorkspaceDep) -> Response:
    """The table that `vidwhen train` reads."""
    headers = {"Content-Disposition": 'attachment; filename="labels.csv"'}
    return Response(labels_table(work.labels.all()), 200, headers, "text/csv")


@router.post("/train", status_code=202, response_model=Job)
def train(work: WorkspaceDep) -> Json:
    """Train a new model on the labels. It needs the `train` extra."""
    every = work.labels.all()
    if not (labels := [label for label in every if not label.missing]):
        raise VidwhenError("There are no labels whose videos are here. Save some first.")

    def run(job: Job, progress: Progress) -> dict[str, Any]:
        if len(labels) < len(every):
            warn(f"{len(every) - len(labels)} labels were left out: their videos are missing.")
        work.labels.lend_features(labels, work.searcher.encoder.info)
        encoder = work.encoder or work.store.setting("encoder")
        return asdict(work.models.train(labels, encoder, progress))

    return Json(asdict(work.jobs.add("train", f"{len(labels)} labels", run)), 202)


@router.get("/models", response_model=ModelList)
def list_models(work: WorkspaceDep) -> Json:
    """The library's models, with their scores before and after, and the one in use."""
    chosen = work.models.chosen()
    return Json(asdict(ModelList(work.models.all(), chosen.name if chosen else None)))


@router.put("/model", status_code=204)
def choose_model(work: WorkspaceDep, choice: ModelChoice) -> None:
    """Search with this model from now on, or with none."""
    work.models.choose(choice.name)


@router.get("/models/{name}/report", response_class=FileResponse)
def report(work: WorkspaceDep, name: str) -> FileResponse:
    """The page that training wrote."""
    if not (path := work.models.folder(name) / REPORT).is_file():
        raise HTTPException(404, "That model has no report.")
    return FileResponse(path, headers={"Content-Security-Policy": _REPORT_POLICY})
