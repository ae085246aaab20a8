from loamlight.api import access
from loamlight.api.access import Analyst
from loamlight.lab.datasets import catalogue
from loamlight.lab.uploads import adoption
from loamlight.schemas.uploads import Adoptable, Adopted, Adoption

router = access.router("/v1/datasets/{name}/adoptions", "data sets")


@router.get("")
def list_adoptable(call: Analyst, name: str) -> Adoptable:
    """Samples that have a value and no scan here, and that one of this data set's models predicted."""
    with call.read() as db:
        return Adoptable(sample_ids=list(adoption.adoptable(db, catalogue.find(db, name))))


@router.post("")
def adopt_scans(call: Analyst, name: str, body: Adoption) -> Adopted:
    """Give them the scans that they were predicted from, so that training can use them."""
    return call.write(lambda db: adoption.adopt(db, name, body.sample_ids))
