"""The survey report."""

from datetime import UTC, datetime

from loamlight.documents import survey_words
from loamlight.documents.rendering import DOCUMENTS
from loamlight.documents.survey_map import survey_map
from loamlight.schemas.jobs import JobView
from loamlight.schemas.surveys import SurveyResult


def survey_report(job: JobView, result: SurveyResult) -> str:
    return DOCUMENTS.get_template("survey.html").render(
        job=job, result=result, printed_at=datetime.now(UTC), map=survey_map(result), says=survey_words
    )
