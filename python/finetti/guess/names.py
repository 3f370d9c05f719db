"""What a column's name hints at. Hints only settle cases that the values leave open."""

import re
from collections.abc import Hashable


def vocabulary(text: str) -> frozenset[str]:
    """The words of a text."""
    return frozenset(text.split())


COUNT = vocabulary(
    "n num number count counts total visits children kids events deaths cases claims errors "
    "defects accidents goals"
)
SEQUENCE = vocabulary(
    "age year yr time t month week day hour minute period quarter dose rank size length"
)
AMOUNT = COUNT | vocabulary(
    "age amount area concentration cost dose distance duration height len length mass population "
    "price salary size volume wage weight width"
)
SIGNED = vocabulary(
    "temp temperature celsius change diff difference delta gain loss growth return profit balance "
    "net margin residual anomaly offset log ln z std scaled centered centred "
    "lat latitude lon longitude elevation altitude"
)
PERCENTAGE = vocabulary("pct perc percent percentage %")

_ROW_LABELS = vocabulary("rownames rowname rownum unnamed")
_IDENTIFIERS = vocabulary(
    "id ids identifier uuid guid mrn ssn seqn serial phone zip zipcode postcode fips idno idnum pid"
)
_UNITS = vocabulary(
    "subject subj pat pt patient participant person respondent household hh case student "
    "user customer"
)
_OWNERS = vocabulary("child school class family mother item")  # labels only with "id" after them
_GROUPS = vocabulary(
    "site plot block batch type race region clinic center centre state country county district "
    "firm ethnicity occupation industry religion"
)


def words(name: Hashable) -> list[str]:
    """The words of patientID, patient_id or "Patient id", in lower case."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return re.findall(r"[^\W\d_]+|%", spaced.lower())


def hints(name: Hashable, known: frozenset[str]) -> bool:
    """Whether a word of the name is among those known."""
    return not known.isdisjoint(words(name))


def names_row_labels(name: Hashable) -> bool:
    """Whether the name is one that R or pandas gives to a saved index."""
    return len(words(name)) == 1 and hints(name, _ROW_LABELS)


def names_identifier(name: Hashable) -> bool:
    """Whether the name is like "id", "patient_id", "schoolid", "subject" or "case no"."""
    found = words(name)
    if not found:
        return False
    stem = re.sub("(id|no|nr|num|number|code)$", "", "".join(found))
    joined_id = found[-1].endswith("id") and stem in _GROUPS | _OWNERS
    return found[-1] in _IDENTIFIERS or found[0] == "id" or stem in _UNITS or joined_id


def names_group(name: Hashable) -> bool:
    """Whether the name is like "site" or "region_code", whose numbers have no order."""
    found = words(name)
    return found[-1:] == ["code"] or re.sub("id$", "", "".join(found)) in _GROUPS
