import io
import json
import re
import shlex
import subprocess
import sys
from functools import partial
from pathlib import Path
from statistics import NormalDist

import pandas as pd
import pytest

import finetti as ft
from finetti.cli import demo

PHI = NormalDist().cdf
TINY = {"n_samples": 40, "n_chains": 2, "max_sweeps": 200, "threads": 1}
TINY_OPTIONS = " ".join(f"--{name.replace('_', '-')} {value}" for name, value in TINY.items())


def table(result):
    assert result.status == 0, result.err
    return pd.read_csv(io.StringIO(result.out))


@pytest.mark.parametrize(
    ("question", "values"),
    [
        ("kind=a", [0.375]),
        ("kind=b,c", [0.625]),
        ("kind", [0.375, 0.625]),
        ("kind=A --given size=0,10", [0.9, 0.2]),
        ("kind=a grade=low", [0.075]),
        ("grade<=mid", [0.7]),
        ("grade<mid", [0.2]),
        ("grade>mid", [0.3]),
        ("grade>high", [0]),
        ("'grade = {low, high}'", [0.5]),
        ("'grade=mid to high'", [0.8]),
        ("size<=0", [0.25 * PHI(0.5)]),
        ("size<0", [0.25 * PHI(-0.5)]),
        ("'size=-1 to 1' --given size<5", [2 * PHI(1.5) - 1]),
        ("size>=5 --given kind=a --given grade=low", [0.4]),
    ],
)
def test_pr_reads_events(run, question, values):
    answers = json.loads(run(f"pr exact.npz {question} --format json").out)
    assert [answer["value"] for answer in answers] == pytest.approx(values, abs=1e-5)


def test_pr_labels_each_answer(run):
    answers = table(run("pr exact.npz kind --given size=0,10 --format csv"))
    assert list(answers)[:5] == ["kind", "given size", "value", "accuracy", "q5.5%"]
    values = answers.set_index(["kind", "given size"])["value"]
    assert values["b,c", 0] == pytest.approx(0.1)
    assert values["a", 10] == pytest.approx(0.2)
    assert re.search(r"^a +0\.375 ", run("pr exact.npz kind").out, re.M)


@pytest.mark.parametrize("name", ["rows.csv", "rows.tsv", "rows.parquet"])
def test_predict_answers_every_row_of_a_file_of_several_parts(run, name):
    rows = pd.DataFrame({"id": range(10_500), "size": [0, 10, None] * 3500, "kind": "a"})
    if name.endswith("parquet"):
        rows.to_parquet(name)
    else:
        rows.to_csv(name, index=False, sep="\t" if name.endswith("tsv") else ",")
    result = run(f"predict exact.npz {name} kind")
    answers = table(result)
    pd.testing.assert_frame_equal(answers[list(rows)], rows)
    assert answers["Pr(kind=a)"].tolist() == pytest.approx([0.9, 0.2, 0.375] * 3500)
    assert answers["predicted kind"].tolist() == ["a", "b,c", "b,c"] * 3500
    assert re.fullmatch(r"finetti: warning: .*'grade'\.\n", result.err)


def test_predict_numbers_and_events(run):
    Path("rows.csv").write_text('id,kind,grade\n007,a,low\n8,"b,c",\n')
    first, second = json.loads(run("predict exact.npz rows.csv size --format json").out)
    # Given kind=a, 0.6 of the units are near 0; 0.6 * PHI(1.5) is the first sum above a half.
    assert first == {"id": "007", "kind": "a", "grade": "low"} | {
        "predicted size": 1,
        "size q5.5%": -1,
        "size q94.5%": 11,
    }
    assert second["grade"] is None
    answers = table(run("predict exact.npz rows.csv size>=5"))
    assert answers["Pr(size≥5)"].tolist() == pytest.approx([0.4, 0.96], abs=1e-5)


def test_sample_meets_its_conditions_and_repeats_with_a_seed(run):
    line = "sample exact.npz 50 size kind --given size>=9 --seed 1"
    units = table(run(line))
    assert (list(units), len(units), units["size"].min()) == (["size", "kind"], 50, 9)
    assert run(line).out == run(line).out
    assert json.loads(run("sample exact.npz 0 --format json").out) == []


def test_impute_fills_gaps_and_keeps_the_rest(run):
    Path("rows.csv").write_text("id,kind,grade,size\n007,,,0\n12,a,high,\n")
    assert run("impute exact.npz rows.csv").out == "id,kind,grade,size\n007,a,mid,0\n12,a,high,1\n"
    copies = table(run("impute exact.npz rows.csv -n 3 --seed 1"))
    assert copies["imputation"].tolist() == [1, 1, 2, 2, 3, 3]
    assert copies.notna().all(axis=None)


@pytest.mark.filterwarnings("ignore::finetti.ConvergenceWarning")
def test_learn_gives_the_draws_of_the_library(run):
    ft.datasets.penguins()[::4].assign(site="Palmer").to_csv("p.csv", index=False)
    assert "'site' is left out" in run("metadata p.csv -o m.csv").err
    assert ft.Metadata.read_csv("m.csv") == ft.guess_metadata("p.csv")
    result = run(f"learn p.csv -o learnt.npz --seed 3 {TINY_OPTIONS}")
    assert (result.status, result.out) == (0, "")
    assert all(line.startswith("finetti: ") for line in result.err.splitlines())
    (facts,) = json.loads(run("info learnt.npz --format json").out)
    assert facts["id"] == ft.learn("p.csv", ft.guess_metadata("p.csv"), seed=3, **TINY).id


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("pr exact.npz knid=a", 1, "nearest is 'kind'"),
        ("pr exact.npz kind=z", 1, "'z' is not a declared level"),
        ("pr exact.npz kind<a", 1, "no order"),
        ("pr exact.npz grade<top", 1, "'top' is not a declared level"),
        ("pr exact.npz size=big", 1, "'big' is not a number"),
        ("pr exact.npz size=", 1, "missing"),
        ("pr exact.npz size>1 size<5", 1, "named twice"),
        ("pr absent.npz kind", 1, "absent.npz"),
        ("info bad.csv", 1, "not saved knowledge"),
        ("learn absent.csv -o new.npz", 1, "absent.csv"),
        ("learn bad.csv -o nowhere/new.npz", 1, "folder that exists"),
        ("learn bad.csv -o new.npz --checkpoint new.npz", 1, "a file each"),
        ("predict exact.npz bad.csv size -o new.csv", 1, "row 2: 'z'"),
        ("predict exact.npz bad.csv size --n-draws 0", 1, "at least 1"),
        ("sample exact.npz 3 -o new.xlsx", 1, "--format"),
        ("sample exact.npz many", 2, "'many'"),
        ("fit bad.csv", 2, "invalid choice"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_no_file(run, line, status, words):
    Path("bad.csv").write_text("kind,grade\na,low\nz,mid\n")
    result = run(line)
    assert (result.status, result.out) == (status, "")
    assert re.fullmatch(r"finetti: error: .*\n", result.err)
    assert words in result.err
    assert [path.name for path in Path().iterdir()] == ["bad.csv"]


@pytest.mark.parametrize("line", ["predict exact.npz rows.csv kind", "impute exact.npz rows.csv"])
def test_a_column_that_nearly_names_a_variate_is_not_passed_over(run, line):
    Path("rows.csv").write_text("grade,Size:\nlow,1\n")
    assert "'Size:' looks like 'size'" in run(line).err


def test_a_file_is_replaced_only_on_request_and_only_by_a_whole_one(run):
    (old := Path("old.csv")).write_text("precious")
    Path("bad.csv").write_text("kind,grade\n" + "a,low\n" * 3000 + "z,mid\n")
    assert "add --force" in run("learn absent.csv -o old.csv").err  # before any reading
    assert "add --force" in run("sample exact.npz 2 -o old.csv").err
    assert "row 3001" in run("predict exact.npz bad.csv grade -o old.csv --force").err
    assert old.read_text() == "precious"
    assert run("sample exact.npz 2 -o old.csv --force").status == 0
    assert len(pd.read_csv(old)) == 2


def test_ctrl_c_ends_quietly(run, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(ft.Knowledge, "pr", interrupted)
    Path("rows.csv").write_text("size,grade\n1,low\n")
    assert vars(run("predict exact.npz rows.csv kind -o new.csv")) == {
        "status": 130,
        "out": "",
        "err": "",
    }
    assert [path.name for path in Path().iterdir()] == ["rows.csv"]


def test_a_closed_pipe_ends_quietly(run):
    ft.datasets.penguins()[::8].to_csv("p.csv", index=False)
    run(f"learn p.csv -o learnt.npz --seed 1 {TINY_OPTIONS}")
    command = [sys.executable, "-m", "finetti", "sample", "learnt.npz", "20000"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert process.stdout.readline().startswith(b"species,")
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 141)


def test_demo_answers_and_never_overwrites_its_plot(run, monkeypatch):
    monkeypatch.setattr(demo, "learn", partial(ft.learn, seed=1, **TINY))
    Path("finetti-demo.png").write_text("precious")
    result = run("demo")
    assert result.status == 0
    assert "Pr(species | bill_len)" in result.out
    assert str(Path("finetti-demo-2.png").absolute()) in result.out
    assert Path("finetti-demo-2.png").read_bytes().startswith(b"\x89PNG")
    assert Path("finetti-demo.png").read_text() == "precious"


def test_the_examples_of_the_manual_run(run, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "command-line.md").read_text(encoding="utf-8")
    lines = "".join(re.findall(r"```sh\n(.*?)```", page, re.S)).splitlines()
    assert len(lines) > 10
    monkeypatch.setattr(demo, "learn", partial(ft.learn, seed=1, **TINY))
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        if program == "python":
            subprocess.run([sys.executable, *arguments], check=True)
        else:
            assert program == "finetti"
            result = run(f"{shlex.join(arguments)} {TINY_OPTIONS * (arguments[0] == 'learn')}")
            assert result.status == 0, (line, result.err)
