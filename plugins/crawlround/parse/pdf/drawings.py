"""Takes from PDFium what a page draws besides text: rules, other shapes and pictures."""

from collections.abc import Iterator
from ctypes import byref, c_float, c_int
from itertools import islice, pairwise
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as raw

from crawlround.parse.pdf.model import Box, Page
from crawlround.parse.pdf.words import Frame

_MOST_SHAPES, _MOST_SEGMENTS, _DEEPEST = 6_000, 2_000, 8  # more are a map or a drawing
_THIN = 3.0  # points

Points = list[tuple[float, float]]


def add_drawings(page: Page, source: pdfium.PdfPage, frame: Frame) -> float:
    """Returns the share of the page that pictures cover."""
    pictures = 0.0
    sides = [c_float() for _ in range(4)]
    objects = (raw.FPDFPage_GetObject(source, index) for index in range(raw.FPDFPage_CountObjects(source)))
    for shape, kind, outer in islice(_shapes(objects, None, 0), _MOST_SHAPES):
        raw.FPDFPageObj_GetBounds(shape, *sides)
        bounds = [side.value for side in sides]
        box = frame.box(*(outer.on_rect(*bounds) if outer else bounds))
        if not sum(map(abs, box)) < 1e6:
            continue
        if kind == raw.FPDF_PAGEOBJ_IMAGE:
            pictures += (box.x1 - box.x0) * (box.bottom - box.top)
        if 2 < box.x1 - box.x0 < 8 and 0.8 < (box.bottom - box.top) / (box.x1 - box.x0) < 1.25:
            page.dots.append(box)
        if min(box.x1 - box.x0, box.bottom - box.top) <= _THIN:
            page.rules.append(box)
        elif kind == raw.FPDF_PAGEOBJ_PATH:
            _add_path(page, shape, box, outer, frame)
    return pictures / max(1.0, page.width * page.height)


def _shapes(objects: Iterator[Any], outer: Any, depth: int) -> Iterator[tuple[Any, int, Any]]:
    for each in objects:
        kind = raw.FPDFPageObj_GetType(each)
        if kind in (raw.FPDF_PAGEOBJ_PATH, raw.FPDF_PAGEOBJ_IMAGE):
            yield each, kind, outer
        elif kind == raw.FPDF_PAGEOBJ_FORM and depth < _DEEPEST:
            inner = (raw.FPDFFormObj_GetObject(each, index) for index in range(raw.FPDFFormObj_CountObjects(each)))
            yield from _shapes(inner, _matrix(each, outer), depth + 1)


def _matrix(shape: Any, outer: Any) -> Any:
    own = raw.FS_MATRIX()
    raw.FPDFPageObj_GetMatrix(shape, own)
    matrix = pdfium.PdfMatrix.from_raw(own)
    return matrix.multiply(outer) if outer else matrix


def _add_path(page: Page, shape: Any, box: Box, outer: Any, frame: Frame) -> None:
    fill, stroke = c_int(), c_int()
    raw.FPDFPath_GetDrawMode(shape, byref(fill), byref(stroke))
    figures = _straight_figures(shape, _matrix(shape, outer), frame)
    if figures is None:
        page.curves.append(box)
        return
    for points in figures:
        edges = [_around([one, other]) for one, other in pairwise(points)]
        whole = _around(points)
        if not sum(map(abs, whole)) < 1e6:
            continue
        if min(whole.x1 - whole.x0, whole.bottom - whole.top) <= _THIN:
            page.rules.append(whole)
        elif any(min(edge.x1 - edge.x0, edge.bottom - edge.top) > 1 for edge in edges):
            page.curves.append(whole)
        elif stroke.value:
            page.rules += edges


def _straight_figures(shape: Any, matrix: Any, frame: Frame) -> list[Points] | None:
    """None if the path has a curve."""
    figures: list[Points] = []
    x, y = c_float(), c_float()
    count = raw.FPDFPath_CountSegments(shape)
    if count > _MOST_SEGMENTS:
        return None
    for index in range(count):
        segment = raw.FPDFPath_GetPathSegment(shape, index)
        raw.FPDFPathSegment_GetPoint(segment, x, y)
        point, kind = frame.point(*matrix.on_point(x.value, y.value)), raw.FPDFPathSegment_GetType(segment)
        if kind == raw.FPDF_SEGMENT_BEZIERTO:
            return None
        if kind == raw.FPDF_SEGMENT_MOVETO or not figures:
            figures.append([])
        figures[-1].append(point)
        if raw.FPDFPathSegment_GetClose(segment):
            figures[-1].append(figures[-1][0])
    return figures


def _around(points: Points) -> Box:
    xs, ys = zip(*points, strict=True)
    return Box(min(xs), min(ys), max(xs), max(ys))
