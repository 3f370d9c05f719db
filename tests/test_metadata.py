import pickle

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from finetti.errors import InputError
from finetti.metadata import Metadata, as_metadata
from finetti.variates import Continuous, Nominal, Ordinal

HEADER = "name,type,domainmin,domainmax,datastep,minincluded,maxincluded,V1,V2,V3\n"
CLEAN = HEADER + (
    "species,nominal,,,,,,Adelie,Chinstrap,Gentoo\n"
    "bill_len,continuous,0,,0.1,,,,,\n"
    "share,continuous,0,1,,true,false,,,\n"
    "sex,nominal,,,,,,female,male,\n"
    "year,ordinal,2007,2009,1,,,,,\n"
)
EXPECTED = {
    "species": Nominal(["Adelie", "Chinstrap", "Gentoo"]),
    "bill_len": Continuous(min=0, step=0.1),
    "share": Continuous(min=0, max=1, min_included=True),
    "sex": Nominal(["female", "male"]),
    "year": Ordinal([2007, 2008, 2009]),
}
AWKWARD = Metadata(
    {
        0: Nominal(["NA", "<script>", "$x$", "_a", "=1+1", " b ", "'tis", "a;b", "None"]),
        "0.5": Ordinal([1, 2.5, "3", "04", "TRUE", False, -7]),
        "größe": Continuous(step=0.1, origin=0.05),
        "NA": Continuous(min=-1e-150, max=1e150, max_included=True),
    }
)


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "meta.csv").write_text(text, encoding="utf-8")
        return Metadata.read_csv(tmp_path / "meta.csv")

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeffMy study;;\n\n" + CLEAN.replace(",", ";").replace("0.1", "0,1") + ";;;\n",
        CLEAN.replace(",", " , ").replace("nominal", "NOMINAL").replace("true", "Y"),
        CLEAN.replace("sex,nominal", "sex,binary").replace("0,,0.1", "0,Inf,0.1"),
        CLEAN.replace(",,,,,\n", "\n").replace("male,\n", "male\n"),
        pd.DataFrame([row.split(",") for row in CLEAN.split()[1:]], columns=HEADER[:-1].split(","))
        .replace("", "NA")
        .assign(notes="x")
        .iloc[:, ::-1]
        .to_csv(),
    ],
    ids=["clean", "spreadsheet", "spaces and case", "old", "short rows", "R, reordered"],
)
def test_files_as_people_save_them(read, text):
    assert read(text) == EXPECTED


def test_na_is_a_level_in_a_file_that_leaves_unused_cells_empty(read):
    assert read(HEADER + "region,nominal,,,,,,EU,NA,\n")["region"].levels == ("EU", "NA")
    assert read("name,type,V1,V2\nregion,nominal,NA,EU\n")["region"].levels == ("NA", "EU")


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("a,numeric,,,,,,,,", "'a'.*'numeric'"),
        ("a,continuous,low,,,,,,,", "'domainmin', line 2: 'low'"),
        ("a,continuous,0,,,maybe,,,,", "'a'.*'maybe'"),
        ("a,ordinal,0,,1,,,,,", "'a'.*needs its levels"),
        ("a,ordinal,0,1e12,1,,,,,", "too many"),
        ("a,nominal,,,,,,x,,", "'a'.*two levels"),
        pytest.param(f"a,continuous,{'9' * 400},,,,,,,", "less than max", id="huge bound"),
        (",nominal,,,,,,x,y,", "no name"),
        ("a,continuous,,,,,,,,\na,continuous,,,,,,,,", "two rows"),
    ],
)
def test_a_bad_row_is_named(read, row, message):
    with pytest.raises(InputError, match=message):
        read(HEADER + row)


def test_every_form_gives_back_the_same_names_levels_and_types(tmp_path):
    AWKWARD.to_csv(tmp_path / "meta.csv")
    for copy in (
        as_metadata(tmp_path / "meta.csv"),
        as_metadata(AWKWARD.to_frame()),
        as_metadata(dict(AWKWARD)),
        Metadata.from_json(AWKWARD.to_json()),
        pickle.loads(pickle.dumps(AWKWARD)),
    ):
        assert repr(dict(copy)) == repr(dict(AWKWARD))
    assert "'=1+1" in (tmp_path / "meta.csv").read_text(encoding="utf-8")


def test_a_correction_replaces_the_reason_and_leaves_the_original():
    guess = Metadata({"a": Continuous()}, reasons={"a": "hunch"}, left_out={"b": "a date"})
    assert "hunch" in str(guess)
    assert "a date" in str(Metadata.from_json(guess.to_json()))
    corrected = guess | {"a": Continuous(min=0), "b": Continuous()}
    assert (dict(corrected.reasons), dict(corrected.left_out)) == ({}, {})
    assert guess == {"a": Continuous()}
    with pytest.raises(TypeError):
        guess["b"] = Continuous()


@pytest.mark.parametrize("source", [{"a": "nominal"}, {1.5: Continuous()}, 7, "no such file.csv"])
def test_other_things_are_not_metadata(source):
    with pytest.raises(InputError):
        as_metadata(source)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "[]",
        "[" * 100_000,
        '{"variates": [[null, {"kind": "continuous"}, null]], "left_out": []}',
        '{"variates": [["a", {"kind": "continuous", "min": NaN}, null]], "left_out": []}',
        '{"variates": [["a", {"kind": "nominal", "levels": [[1], 2]}, null]], "left_out": []}',
        '{"variates": [["a", "nominal", null]], "left_out": []}',
    ],
    ids=range(7),
)
def test_damaged_json_is_an_input_error(text):
    with pytest.raises(InputError):
        Metadata.from_json(text)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.text("aN0.,;'\" =A\té", min_size=1).filter(str.strip), min_size=2, unique=True))
def test_any_text_levels_survive_a_file(tmp_path_factory, levels):
    path = tmp_path_factory.getbasetemp() / "levels.csv"
    metadata = Metadata({levels[0]: Ordinal(levels)})
    metadata.to_csv(path)
    assert Metadata.read_csv(path) == metadata


def test_a_blank_name_is_not_written_to_a_file_that_could_not_be_read(tmp_path):
    with pytest.raises(InputError, match="blank name"):
        Metadata({"": Continuous()}).to_csv(tmp_path / "metadata.csv")


def test_a_name_too_large_for_a_frame_is_refused():
    with pytest.raises(InputError, match="64 bits"):
        Metadata({10**400: Continuous()})
