"""How often 89% bands hold the true frequency, when a large real table is the population.

Also the root mean square error over that of plain counting in the same sample.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

import finetti as ft
import tables

N_QUESTIONS = 300
RAREST_CONDITION = 0.03
RAREST_ANSWER = 0.02


@dataclass(frozen=True)
class Event:
    variate: str
    relation: str  # "==", "<=" or ">="
    value: object

    def holds(self, table: pd.DataFrame) -> np.ndarray:
        compare = {"==": np.equal, "<=": np.less_equal, ">=": np.greater_equal}[self.relation]
        return compare(table[self.variate].to_numpy(), self.value)

    def cell(self) -> object:
        if self.relation == "==":
            return self.value
        return ft.at_most(self.value) if self.relation == "<=" else ft.at_least(self.value)

    def __str__(self) -> str:
        return f"{self.variate} {self.relation} {self.value}"


Question = list[Event]  # the outcome, then its conditions


def random_event(column: pd.Series, rng: np.random.Generator) -> Event:
    """A level, or a tail from a quantile between 0.1 and 0.9."""
    levels = column.unique().tolist()
    if len(levels) == 2 or not pd.api.types.is_numeric_dtype(column):
        return Event(column.name, "==", levels[rng.integers(len(levels))])
    value = np.quantile(column, rng.uniform(0.1, 0.9), method="inverted_cdf").item()
    return Event(column.name, "<=" if rng.random() < 0.5 else ">=", value)


def count(question: Question, table: pd.DataFrame) -> tuple[int, int]:
    """The rows that meet the whole question, and those that meet its conditions."""
    outcome, *conditions = question
    eligible = np.ones(len(table), dtype=bool)
    for condition in conditions:
        eligible &= condition.holds(table)
    return int((eligible & outcome.holds(table)).sum()), int(eligible.sum())


def random_questions(population: pd.DataFrame, rng: np.random.Generator) -> list[Question]:
    """Equally many with no, one and two conditions, each on distinct variates."""
    questions: list[Question] = []
    while len(questions) < N_QUESTIONS:
        variates = rng.choice(population.columns, size=1 + len(questions) % 3, replace=False)
        question = [random_event(population[variate], rng) for variate in variates]
        hits, n = count(question, population)
        if n >= RAREST_CONDITION * len(population) and min(hits, n - hits) >= RAREST_ANSWER * n:
            questions.append(question)
    return questions


def declared_metadata(sample: pd.DataFrame, population: pd.DataFrame) -> dict:
    """The sample's own guess for numbers; the population's for levels, which a sample can miss."""
    of_sample, of_population = ft.guess_metadata(sample), ft.guess_metadata(population)
    metadata = {name: of_population[name] for name in population}
    for name, variate in of_sample.items():
        if isinstance(variate, ft.Continuous) and isinstance(metadata[name], ft.Continuous):
            metadata[name] = variate
    return metadata


def _event_table(rows: list[list[Event]]) -> pd.DataFrame:
    cells = [{event.variate: event.cell() for event in row} for row in rows]
    return pd.DataFrame(cells, dtype=object)


def ask(knowledge: ft.Knowledge, questions: list[Question]) -> pd.DataFrame:
    outcomes = _event_table([question[:1] for question in questions])
    conditions = _event_table([question[1:] for question in questions])
    return tables.bands(knowledge.pr(outcomes, conditions, paired=True, **tables.BAND_ONLY))


def run(name: str, size: int, repeat: int = 0, seed: int = 0, **learn_options) -> pd.DataFrame:
    """Learns from one sample. A row for each question, with the figures of the run."""
    population = tables.population(name)
    rng = np.random.default_rng([seed, size, repeat])
    sample = population.sample(size, replace=True, random_state=rng, ignore_index=True)
    questions = random_questions(population, rng)
    metadata = declared_metadata(sample, population)
    knowledge, figures = tables.timed_learn(sample, metadata, seed=seed + repeat, **learn_options)
    true_hits, true_n = np.transpose([count(question, population) for question in questions])
    hits, n = np.transpose([count(question, sample) for question in questions])
    return ask(knowledge, questions).assign(
        truth=true_hits / true_n,
        counting=(hits + 0.5) / (n + 1),
        rows_counted=n,
        outcome=[str(question[0]) for question in questions],
        conditions=[", ".join(map(str, question[1:])) for question in questions],
        n_conditions=[len(question) - 1 for question in questions],
        population=name,
        size=size,
        repeat=repeat,
        **figures,
    )


def summarise(answers: pd.DataFrame) -> pd.DataFrame:
    """A row for each population and size, from the concatenated results of `run`."""
    summary = tables.summarise_bands(answers)
    hits = answers["counting"] * (answers["rows_counted"] + 1)
    low, high = stats.beta.interval(0.89, hits, answers["rows_counted"] + 1 - hits)
    counting = tables.summarise_bands(answers.assign(value=answers["counting"], low=low, high=high))
    summary.insert(3, "coverage_of_counting", counting["coverage"])  # shows a sample's luck
    summary.insert(3, "error_over_counting", summary.pop("rmse") / counting["rmse"])
    return summary


def report(answers: pd.DataFrame) -> None:
    summary = summarise(answers)
    tables.print_markdown(summary)
    means = summary.drop(columns="population").groupby("size", as_index=False).mean()
    tables.print_markdown(means)
    coverage = summary.groupby("population")["coverage"].mean()
    print(f"Mean coverage {coverage.mean():.3f}; lowest {coverage.min():.3f} ({coverage.idxmin()})")


def main() -> None:
    parser = tables.sampling_command_line(__doc__, [*tables.POPULATIONS, *tables.FRESH_POPULATIONS])
    parser.add_argument("--fresh", action="store_true", help="tables that nothing was tuned to")
    arguments = parser.parse_args()
    names = arguments.tables or (
        tables.FRESH_POPULATIONS if arguments.fresh else tables.POPULATIONS
    )
    report(tables.run_samples(run, names, arguments))


if __name__ == "__main__":
    main()
