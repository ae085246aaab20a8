"""A survey's samples as GeoJSON."""

from typing import Any

from loamlight.errors import InputError
from loamlight.schemas.surveys import SurveyResult


def feature_collection(result: SurveyResult, measured: str) -> dict[str, Any]:
    """Make a point of each sample. A sample without coordinates is a feature without a geometry."""
    if result.coordinates != "degrees":
        raise InputError(
            "GeoJSON needs each sample's latitude and longitude, in WGS 84; add those columns and run the survey again."
            " The table of samples has any other coordinates."
        )
    features = [
        {
            "type": "Feature",
            "geometry": None if sample.x is None else {"type": "Point", "coordinates": [sample.x, sample.y]},
            "properties": sample.model_dump(include={"sample_id", "group", "value", "status", "stratum", "counted"})
            | {"flags": " ".join(sample.flags), "property": measured, "unit": result.sample_unit},
        }
        for sample in result.samples
    ]
    return {"type": "FeatureCollection", "features": features}
