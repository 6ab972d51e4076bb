"""A postmortem as one HTML file, which loads nothing."""

from pathlib import Path

from markupsafe import Markup

from twiceshy.report.postmortem_markdown import Document
from twiceshy.web.charts import Charts
from twiceshy.web.visit import templates


def as_html(document: Document, drawn: Charts | None) -> str:
    sheets = (Path(__file__).parent / "static" / name for name in ("frame.css", "content.css"))
    style = Markup("".join(each.read_text(encoding="utf-8") for each in sheets))
    return templates.get_template("standalone.html").render(document=document, drawn=drawn, style=style)
