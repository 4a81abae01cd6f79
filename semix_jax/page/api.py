"""What the page's scripts can ask. Every change is answered with the new status."""

import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, Query, Request, Response
from fastapi.responses import FileResponse

from semix_jax.classifier.presets import PRESETS
from semix_jax.data.labels import label_name
from semix_jax.errors import UsageError
from semix_jax.page import browsing, columns, edits
from semix_jax.page.columns import Choice
from semix_jax.page.labels import Offered, Status
from semix_jax.page.project import Project
from semix_jax.results import counts
from semix_jax.runtime import atomic

MOST_LISTED, MOST_GROUPS = 1000, 200
router = APIRouter(prefix="/api")


async def _project(request: Request) -> Project:
    return request.app.state.project


Open = Annotated[Project, Depends(_project)]
Number = Annotated[int, Body(embed=True)]
Words = Annotated[str, Body(embed=True, max_length=1000)]
MaybeWords = Annotated[str | None, Body(embed=True)]
Count = Annotated[int, Query(ge=1, le=MOST_LISTED)]
Period = Literal["day", "week", "month", "quarter", "year"]


@router.get("/status")
def status(project: Open) -> Any:
    return project.status()


@router.get("/columns")
def ask_columns(project: Open, sheet: str | None = None) -> Any:
    choice = Choice(sheet).over(project.choice)
    return columns.question(project.path, choice.hints(project.hints))


@router.post("/columns")
def choose_columns(
    project: Open,
    text: Annotated[list[str], Body(min_length=1)],
    sheet: MaybeWords = None,
    pair: MaybeWords = None,
    label: MaybeWords = None,
) -> Any:
    project.read(Choice(sheet, tuple(text), pair, label))
    return {"status": project.status()}


@router.post("/reread")
def reread(project: Open) -> Any:
    project.read(project.choice)
    return {"status": project.status()}


@router.get("/offer")
def offer(project: Open, only_checks: bool = False, wanted: int | None = None) -> Any:
    return {"offer": project.offer(only_checks, wanted), "status": project.status()}


@router.post("/answer")
def answer(
    project: Open,
    texts: Annotated[list[int], Body(min_length=1, max_length=MOST_LISTED)],
    status: Annotated[Literal["labelled", "cannot tell", "skipped", "cleared"], Body()],
    offered: Annotated[Literal["check", "pick", "split", "group", "search", "review"], Body()],
    classes: Annotated[tuple[int | str, ...], Body()] = (),
    shown: Annotated[tuple[int, ...], Body()] = (),
    only_checks: Annotated[bool, Body()] = False,
) -> Any:
    _check_texts(project, texts)
    project.change(edits.answer, texts, Status(status), Offered(offered), classes, shown)
    return offer(project, only_checks)


@router.post("/undo")
def undo(project: Open, step: Number) -> Any:
    text = project.undo(step)
    return {"text": text and str(text), "status": project.status()}


@router.post("/classes/create")
def create(project: Open, name: Words) -> Any:
    return _after(project, edits.create, name)


@router.post("/classes/rename")
def rename(project: Open, id: Number, name: Words) -> Any:
    return _after(project, edits.rename, id, name)


@router.post("/classes/merge")
def merge(project: Open, id: Number, into: Number) -> Any:
    return _after(project, edits.merge, id, into)


@router.post("/classes/delete")
def delete(project: Open, id: Number) -> Any:
    return _after(project, edits.delete, id)


@router.post("/classes/split")
def split(project: Open, id: Number, names: Annotated[list[str], Body()]) -> Any:
    return _after(project, edits.split, id, names)


@router.post("/classes/leave-split")
def leave_split(project: Open) -> Any:
    return _after(project, edits.leave_split)


@router.post("/classes/several")
def allow_several(project: Open, several: Annotated[bool, Body(embed=True)]) -> Any:
    return _after(project, edits.allow_several, several)


@router.get("/groups")
def groups(project: Open, count: Annotated[int | None, Query(ge=1, le=MOST_GROUPS)] = None) -> Any:
    """There are none until enough texts are read."""
    reading, labels = project.reading, project.file.labels
    needed = min(browsing.GROUPED_TEXTS, len(reading.source.first))
    found = reading.groups(count) if len(reading.vectors.ready) >= needed else None
    return {"needed": needed, "groups": found and [g.shown(reading.source, labels) for g in found]}


@router.get("/search")
def search(
    project: Open,
    by: Literal["words", "meaning", "text", "class"],
    query: Annotated[str, Query(max_length=1000)] = "",
    id: int = 0,
    count: Count = 30,
) -> Any:
    """Finds texts that have no label yet."""
    reading, labels = project.reading, project.file.labels
    source, vectors = reading.source, reading.vectors
    searched = source.first if by == "words" else vectors.ready[:]
    texts = [text for text in searched if not labels.is_given(text)]
    if by == "words":
        found = texts = browsing.with_words(source, texts, query)
    elif by == "class":
        found = browsing.likely(vectors, texts, reading.model.fresh(), id, count)
    elif by == "text":
        _check_texts(project, [id])
        found = browsing.alike(vectors, texts, vectors.of([id]), count)
    elif source.has_pairs:
        raise UsageError("One text cannot be compared with pairs. Search by words.")
    else:
        found = browsing.alike(vectors, texts, vectors.reader([(query,)]), count)
    return {"total": len(texts), "rows": browsing.listed(source, labels, found[:count])}


@router.get("/review")
def review(
    project: Open,
    status: Status | None = None,
    id: int | None = None,
    query: str = "",
    by_doubt: bool = True,
    count: Count = 30,
) -> Any:
    reading = project.reading
    model, labels = reading.model.fresh(), project.file.labels
    return browsing.review(reading.source, labels, model, status, id, query, by_doubt, count)


@router.get("/counts")
def count(
    project: Open,
    by: int | None = None,
    period: Period | None = None,
    date_order: Literal["dmy", "mdy"] | None = None,
    download: Literal["xlsx", "csv", "html"] | None = None,
) -> Any:
    reading = project.reading
    if not ((model := reading.model.fresh()) and reading.vectors.is_complete):
        raise UsageError("Counts need a model, and every text read. Label two classes, and wait.")
    try:
        found = model.count(None if by is None else reading.source.groups(by, period, date_order))
    except UsageError as error:  # The page has controls where the command has flags.
        message = re.sub("Give --date_order.*", "Choose the order of the dates.", str(error))
        raise UsageError(message.replace("--period", "period")) from error
    if download:
        with atomic.scratch() as folder:
            column = None if by is None else reading.source.columns[by]
            counts.write(path := folder / f"counts.{download}", found, project.path.name, column)
            disposition = {"Content-Disposition": f'attachment; filename="{path.name}"'}
            return Response(path.read_bytes(), 200, disposition, "application/octet-stream")
    for entry in found["counts"]:
        entry["label"] = label_name(entry["label"])
        entry["group"] = None if entry["group"] is None else label_name(entry["group"])
    return found | {"summary": counts.summary(found), "labels": model.size}


@router.post("/finish")
def finish(project: Open, format: Words, preset: MaybeWords = None) -> Any:
    if preset and preset not in PRESETS:
        raise UsageError(f"There is no preset {preset!r}. Choose another.")
    project.finish(format, preset)
    return {"status": project.status()}


@router.post("/cancel")
def cancel(project: Open) -> Any:
    if project.job:
        project.job.cancel()
    return {"status": project.status()}


@router.get("/workbook")
def workbook(project: Open) -> Any:
    if not (project.job and (path := project.job.workbook) and path.is_file()):
        raise UsageError("There is no labelled copy. Save one under Finish.")
    return FileResponse(path, filename=path.name)


def _after(project: Project, *change: Any) -> Any:
    project.change(*change)
    return {"status": project.status()}


def _check_texts(project: Project, texts: list[int]) -> None:
    if not all(text in project.reading.source.first for text in texts):
        raise UsageError("That text is no longer in the sheet. Reload the page.")
