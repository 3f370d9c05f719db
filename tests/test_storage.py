"""Saved knowledge comes back as it was, and no other file gets past `load`."""

import errno
import json
import os
import pickle
import zipfile
from contextlib import suppress

import numpy as np
import pytest

import finetti as ft
from finetti.files import read_arrays, write_arrays
from finetti.storage import VERSION
from stored import make


@pytest.fixture(scope="module", params=["factor", "product"])
def knowledge(request):
    return make.learn(request.param)


@pytest.fixture
def path(knowledge, tmp_path):
    knowledge.save(tmp_path / "k.npz")
    return tmp_path / "k.npz"


def rewrite(path, change):
    """Alters a file and gives it valid checksums."""
    header, arrays = read_arrays(path)
    change(header, arrays)
    write_arrays(path, header, arrays.items())


@pytest.mark.parametrize("model", ["factor", "product"])
@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_files_of_every_version_open_with_their_draws_and_answers(model, version):
    path = make.FOLDER / f"{model}-v{version}.npz"
    expected = json.loads(path.with_suffix(".json").read_text())
    knowledge = ft.load(path)
    assert make.digest(knowledge) == expected["draws"]
    tolerance = 0.002 if model == "factor" else 1e-9
    np.testing.assert_allclose(make.answers(knowledge), expected["answers"], rtol=0, atol=tolerance)


def test_saving_and_pickling_change_nothing(knowledge, path):
    expected = make.answers(knowledge)
    for copy in (ft.load(path), ft.load(path.parent), pickle.loads(pickle.dumps(knowledge))):
        assert make.digest(copy) == make.digest(knowledge)
        assert make.answers(copy) == expected
        assert (copy.id, repr(copy), copy.model) == (knowledge.id, repr(knowledge), knowledge.model)
        assert copy.sample(5, seed=1).equals(knowledge.sample(5, seed=1))
        assert not copy.posterior.components.flags.writeable
        np.testing.assert_array_equal(copy.diagnostics.traces, knowledge.diagnostics.traces)


def test_plain_numpy_reads_the_file_without_pickle(path):
    with np.load(path, allow_pickle=False) as archive:
        assert archive.files == ["header", "first", "components", "cutpoints", "traces"]
        assert all(archive[name].dtype.kind in "uif" for name in archive.files)
        assert json.loads(archive["header"].tobytes())["version"] == VERSION


def test_a_pickle_inside_is_never_run(path, tmp_path):
    class Marker:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez(path, **arrays | {"traces": np.array([Marker()])})
    with pytest.raises(ft.InputError, match="damaged"):
        ft.load(path)
    assert not (tmp_path / "ran").exists()


def test_a_file_cut_short_is_refused(path):
    whole = path.read_bytes()
    for size in [*range(0, len(whole), 997), len(whole) - 1]:
        path.write_bytes(whole[:size])
        with pytest.raises(ft.InputError, match="damaged"):
            ft.load(path)


def test_an_altered_byte_is_refused_or_is_of_no_account(knowledge, path):
    whole, refused = path.read_bytes(), 0
    places = range(0, len(whole), 101)
    for place in places:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1 :])
        try:
            loaded = ft.load(path)
        except ft.InputError:
            refused += 1
        else:  # the archive's dates and attributes have no checksum
            assert (make.digest(loaded), repr(loaded)) == (make.digest(knowledge), repr(knowledge))
    assert refused > 0.9 * len(places)


def test_a_shape_made_smaller_does_not_evade_the_checksum(path):
    path.write_bytes(path.read_bytes().replace(b", 2, 4), }", b", 2, 1), }"))
    with pytest.raises(ft.InputError, match="damaged"):
        ft.load(path)


def test_a_compressed_file_is_refused(path):
    with np.load(path) as archive:
        arrays = dict(archive)
    np.savez_compressed(path, **arrays)
    assert zipfile.is_zipfile(path)
    with pytest.raises(ft.InputError, match="compressed"):
        ft.load(path)


def test_a_newer_version_asks_for_an_upgrade(path):
    rewrite(path, lambda header, _: header.update(version=VERSION + 1))
    with pytest.raises(ft.InputError, match="Upgrade finetti"):
        ft.load(path)


def test_a_failed_save_leaves_the_old_file_whole(knowledge, path, monkeypatch):
    def full(*arguments, **options):
        raise OSError(errno.ENOSPC, "No space left on device")

    path.write_bytes(b"older")
    for owner, name in [(np, "save"), (os, "fsync")]:
        with monkeypatch.context() as patch:
            patch.setattr(owner, name, full)
            with pytest.raises(OSError, match="No space"):
                knowledge.save(path)
        assert [file.read_bytes() for file in path.parent.iterdir()] == [b"older"]


def test_saving_keeps_a_files_permissions_and_links(knowledge, path):
    path.chmod(0o600)
    (link := path.with_name("link")).symlink_to(path)
    knowledge.save(link)
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600


def without_bound(header, arrays):
    stored = json.loads(header["metadata"])
    del stored["variates"][3][1]["min"]
    header["metadata"] = json.dumps(stored)


@pytest.mark.parametrize(
    "change",
    [
        lambda _, a: a["components"].put(7, np.nan),
        lambda _, a: a["components"].put(7, np.inf),
        lambda _, a: a["components"][2].fill(0),  # a deviation
        lambda _, a: a["first"].put(3, 10**9),
        lambda _, a: a["first"].put(0, -1),
        lambda _, a: a.update(first=a["first"][:1]),
        lambda _, a: a.update(components=a["components"][:-1]),
        lambda _, a: a.update(components=a["components"].astype(np.float16)),
        lambda _, a: a.update(cutpoints=a["cutpoints"][:-1]),
        lambda _, a: a.pop("traces"),
        lambda h, _: h.update(n_chains=3),
        lambda h, _: h.update(factors=16),
        lambda h, _: h.update(dtypes=[1e308] * 5),
        lambda h, _: h["coordinates"].reverse(),
        lambda h, _: h["coordinates"][3].update(spread=0),
        without_bound,
    ],
)
def test_nonsense_with_valid_checksums_is_refused(path, change):
    rewrite(path, change)
    with pytest.raises(ft.InputError, match="damaged"):
        ft.load(path)


def test_a_level_too_large_for_a_float_is_refused(path):
    def enlarge(header, _):
        stored = json.loads(header["metadata"])
        next(v for _, v, _ in stored["variates"] if "levels" in v)["levels"][0] = 10**400
        header["metadata"] = json.dumps(stored)

    with pytest.raises(ft.InputError, match="too large for a float"):
        ft.Ordinal([0, 10**400])
    rewrite(path, enlarge)
    with pytest.raises(ft.InputError, match=r"damaged.*too large for a float"):
        ft.load(path)


@pytest.mark.parametrize("score", [None, np.nan])
@pytest.mark.parametrize("knowledge", ["factor"], indirect=True)
def test_a_score_of_sticks_that_is_no_number_is_refused(path, score):
    def spoil(header, _):
        next(c for c in header["coordinates"] if c["kind"] == "sticks")["scores"][0] = score

    rewrite(path, spoil)
    with pytest.raises(ft.InputError, match="damaged"):
        ft.load(path)


@pytest.mark.parametrize("value", [-1e27, -1e18, 1e-25, 1e27])
def test_extreme_parameters_give_a_refusal_or_numbers(knowledge, path, value):
    whole = path.read_bytes()
    changes = [lambda _, a: a["cutpoints"][2].fill(value)] + [
        lambda _, a, row=row: a["components"][row].fill(value)
        for row in range(0, len(knowledge.posterior.components), 9)
    ]
    for change in changes:
        path.write_bytes(whole)
        rewrite(path, change)
        with suppress(ft.InputError):
            loaded = ft.load(path)
            assert not np.isnan(make.answers(loaded)).any()
            assert np.isfinite(loaded.grid("count")).all(axis=None)
            assert not np.isnan(loaded.pr(loaded.sample(3, seed=1)).values).any()
