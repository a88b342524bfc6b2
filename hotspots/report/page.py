"""Sections arranged as one self-contained page: findings first, method last."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import jinja2

from hotspots import __version__
from hotspots.report import bundle
from hotspots.report.blocks import Backdrop, Block, Map, Section
from hotspots.report.maps import folium_script
from hotspots.report.sections.method import method_sections
from hotspots.report.widgets import Widgets

_ORDER = (
    *("sites", "backtest", "corridors", "clusters", "patterns", "chance", "evaluation"),
    *("territories", "drivers", "segments", "premiums"),
)
_MOST_FINDINGS = 6
_MOST_FIGURES = 6

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FunctionLoader(bundle.asset), autoescape=True, trim_blocks=True, lstrip_blocks=True
)


def render_page(
    sections: Sequence[Section],
    *,
    title: str,
    command: str = "",
    notes: Sequence[str] = (),
    credits: Sequence[str] = (),
    choices: Mapping[str, Any] | None = None,
    synthetic: bool = False,
) -> str:
    """The HTML of a report. Of several overviews, the last is used."""
    overview = next((section for section in reversed(sections) if section.key == "overview"), None)
    quality = [section for section in sections if section.key == "quality"]
    body = sorted((section for section in sections if section.key not in ("overview", "quality")), key=_place)
    opening, body = _opening(overview, body)
    leading = [overview, *body] if overview else body
    closing = method_sections(body, quality=quality, notes=notes, choices=choices or {})
    return _TEMPLATES.get_template("page.html").render(
        title=title,
        findings=zip(leading, _foremost([section.findings for section in leading], _MOST_FINDINGS), strict=True),
        figures=[*chain(*_foremost([section.figures for section in leading], _MOST_FIGURES))],
        opening=opening,
        sections=[*body, *closing],
        command=command,
        credits=credits,
        synthetic=synthetic,
        version=__version__,
        widgets=Widgets((overview and overview.backdrop) or Backdrop()),
        bundle=bundle,
        folium_script=folium_script,
    )


def _place(section: Section) -> int:
    return _ORDER.index(section.key) if section.key in _ORDER else len(_ORDER)


def _opening(overview: Section | None, body: list[Section]) -> tuple[list[Block], list[Section]]:
    """What stands under the findings, and the sections less any map that was moved there."""
    if overview:
        headline = next((section.headline for section in body if section.headline), ())
        return [replace(b, layers=headline) if isinstance(b, Map) else b for b in overview.blocks], body
    for section in body:
        for block in section.blocks:
            if isinstance(block, Map):
                rest = replace(section, blocks=[other for other in section.blocks if other is not block])
                return [block], [rest if other is section else other for other in body]
    return [], body


def _foremost(offers: Sequence[Sequence[Any]], most: int) -> list[Sequence[Any]]:
    """What is kept of each section's offer: its first item, and more from the earlier sections while there is room."""
    spare = most - sum(map(bool, offers))
    kept = []
    for offer in offers:
        kept.append(offer[: 1 + max(spare, 0)])
        spare -= len(kept[-1][1:])
    return kept
