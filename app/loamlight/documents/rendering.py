"""Templates that keep users' text as text."""

from jinja2 import Environment, PackageLoader, StrictUndefined

from loamlight import __version__
from loamlight.documents import words

CLOSED_POLICY = "default-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"


def templates_of(package: str) -> Environment:
    templates = Environment(
        loader=PackageLoader(package),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.globals |= {"software": __version__, "words": words}
    templates.filters |= {"figure": words.figure, "setting": words.setting}
    return templates


def page_headers(policy: str) -> dict[str, str]:
    """The security headers of a page that may load only what `policy` allows."""
    return {
        "Content-Security-Policy": f"{CLOSED_POLICY}; {policy}",
        "Referrer-Policy": "same-origin",
        "Cache-Control": "no-store",
    }


DOCUMENTS = templates_of("loamlight.documents")
