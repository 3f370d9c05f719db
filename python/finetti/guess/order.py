"""Recognising text levels that have an order: scales of words, and ranges of numbers."""

import re
from collections.abc import Iterator, Sequence

from finetti.guess.names import vocabulary

# Each scale rises from left to right. Words joined by "/" share a rank.
_SCALES = (
    "no/none/zero/absent/nil, minimal/trace/very low/lowest, low/lo/l/lower/weak/light, "
    "lower middle/medium low/low medium/mid low, "
    "mid/med/m/medium/middle/moderate/normal/average/intermediate, "
    "upper middle/medium high/mid high/elevated, high/hi/h/higher/upper/strong/heavy, "
    "very high/highest/extreme",
    "no/none/absent/normal/healthy, minimal/very mild/trace, mild/slight/minor/some, "
    "moderate/medium, moderately severe/marked, severe/serious/major, very severe/extreme, "
    "critical/profound, fatal",
    "terrible/awful/worst, very poor/very bad, poor/bad, below average, fair/ok/okay, "
    "average/medium/neutral/satisfactory, above average, good, very good/vgood, great/premium, "
    "excellent/ideal/best, outstanding",
    "never/none, almost never/very rarely, rarely/seldom/rare, occasionally/occasional/occas, "
    "sometimes/some, often/frequently/frequent/freq/regularly/regular/regul, very often/heavy, "
    "usually/mostly/most of the time, almost always, always",
    "never, rarely, yearly/annually, quarterly, monthly, weekly, daily, hourly",
    "not at all/none, very little, a little/slightly/little, somewhat/some, moderately, "
    "quite a bit/quite, very/a lot/much, very much, extremely/a great deal",
    "xxs, xs/tiny/very small/extra small, s/small, m/medium/mid/midsize, l/large/big, "
    "xl/very large/extra large/huge, xxl",
    "very short, short, medium/average, long/tall, very long/very tall",
    "very slow, slow, medium/moderate/normal, fast, very fast",
    "very easy, easy, medium/moderate/normal, hard/difficult, very hard/very difficult",
    "freezing, cold, cool, mild, warm, hot",
    "much worse, worse, slightly worse, same/unchanged/no change, slightly better, "
    "better/improved, much better/much improved",
    "underweight, normal/normal weight/healthy, overweight, obese",
    "infant/baby, child, teen/teenager/adolescent, young/young adult, "
    "adult/middle/middle aged/middle age, old/older/senior/elderly",
    "beginner/novice, intermediate, advanced, expert",
    "bottom, mid/middle, top",
    "no/none, few/some/partial/partly, several/moderate, many/most, all/full/complete/fully",
    "bronze, silver, gold, platinum",
    "first, second, third, fourth, fifth, sixth",
    "freshman, sophomore, junior, senior",
    "none/no education, primary/elementary, less than high school/some high school/middle school, "
    "secondary/high school/high school graduate/hs, some college, associate, "
    "tertiary/college/university/bachelor/bachelors/college graduate, "
    "master/masters/graduate/postgraduate, doctorate/phd",
    "zero/none, one, two, three, four, five, six, seven, eight, nine, ten",
)
_RANKS = [
    {word: rank for rank, words in enumerate(scale.split(", ")) for word in words.split("/")}
    for scale in _SCALES
]
_STRENGTHS = {
    **dict.fromkeys(["slightly", "a little", "mildly"], 1),
    **dict.fromkeys(["somewhat", "fairly", "rather", "moderately", "pretty", "tend to"], 2),
    "": 3,
    **dict.fromkeys(["very", "strongly", "highly"], 4),
    **dict.fromkeys(["extremely", "completely", "totally"], 5),
}
_POLE = re.compile(rf"({'|'.join(_STRENGTHS)}) ?(not at all |not too |not very |not |dis|un)?(\w+)")
_ATTITUDES = vocabulary(
    "agree satisfied likely important happy approve comfortable interested confident concerned "
    "useful helpful favorable favourable like positive support conservative"
)
_OPPOSITES = {"negative": "positive", "oppose": "support", "liberal": "conservative"}
_NEUTRAL = re.compile(r"neutral|neither.*|undecided|moderate|indifferent")

_AMOUNT = r"(?<![\d.])((?:^-)?\d+(?:,\d{3})*(?:\.\d+)?)(k\b)?"
_BELOW = re.compile(r"^(<|≤|under|below|less|fewer|up to|lt)|or (less|fewer|under|younger)")
_ABOVE = re.compile(
    r"^(>|≥|over|above|more|greater|gt)|\+|plus|(or|and) (more|over|above|older|up)"
)
_RANGE = re.compile(r"\dk?\s*(-|\u2013|to|_)\s*\W?\d|^[(\[].*,.*[)\]]$")
_UNITS = re.compile(r"min|hour|day|week|month|year|million|(?<=\d)m\b")
_NOTHING = ("none", "never", "zero")
_NUMERALS = ("0", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x")
_ROMAN = {numeral: rank for rank, numeral in enumerate(_NUMERALS)}
_STAGE = re.compile(r"(stage|grade|class|level|phase|tier)? ?([ivx]+|\d+)([a-c]?)")


def ordered(levels: Sequence[str]) -> list[str] | None:
    """The levels from lowest to highest, if their texts show an order."""
    if len(levels) < 3:
        return None
    texts = [level.strip().casefold() for level in levels]
    for ranks in _candidates(texts):
        if None not in ranks and len(set(ranks)) == len(ranks):
            return [level for _, level in sorted(zip(ranks, levels, strict=True))]
    return None


def _candidates(texts: list[str]) -> Iterator[Sequence[object]]:
    """Ways to rank the texts, with None for a text that has no place in one."""
    phrases = [" ".join(re.sub(r"[_.\-]", " ", text).replace("'", "").split()) for text in texts]
    unnumbered = [re.sub(r"^\d\)? ", "", phrase) for phrase in phrases]  # as in "1. Poor"
    for ranks in _RANKS:
        yield [ranks.get(phrase) for phrase in unnumbered]
    yield [_attitude(phrase) for phrase in unnumbered]
    yield [_stage(phrase) for phrase in phrases]
    if _are_amounts(texts):
        yield [_amount(text) for text in texts]


def _attitude(phrase: str) -> float | None:
    """The place of "strongly disagree" or "fairly likely" on a scale with two poles."""
    if _NEUTRAL.fullmatch(phrase):
        return 0
    found = _POLE.fullmatch(phrase)
    if not found or _OPPOSITES.get(found[3], found[3]) not in _ATTITUDES:
        return None
    strength = 6 if found[2] == "not at all " else _STRENGTHS[found[1]]
    return -strength if found[2] or found[3] in _OPPOSITES else strength


def _stage(phrase: str) -> tuple[int, str] | None:
    """The place of "stage IIb", "grade 3" or "IV"."""
    found = _STAGE.fullmatch(phrase)
    if not found or not (found[1] or found[2] in _ROMAN):
        return None
    rank = int(found[2][:9]) if found[2].isdecimal() else _ROMAN.get(found[2])
    return None if rank is None else (rank, found[3])


def _is_range(text: str) -> bool:
    return any(pattern.search(text) for pattern in (_RANGE, _BELOW, _ABOVE))


def _are_amounts(texts: list[str]) -> bool:
    """Whether the numbers in the texts are amounts, rather than labels as in "site 1"."""
    if len(set(_UNITS.findall(" ".join(texts)))) > 1:
        return False  # "6 months" and "1-2 years" cannot be compared by their numbers
    others = [text for text in texts if not _is_range(text) and text not in _NOTHING]
    units = {re.sub(r"^[\d.]+\s*|s$", "", text) for text in others}
    return len(units) <= 1 or units <= {"st", "nd", "rd", "th"}


def _amount(text: str) -> tuple[float, int] | None:
    """The first number of a range, and whether the range lies below it, at it or above it."""
    if text in _NOTHING:
        return 0, -2
    if text[1:].startswith("-inf"):
        return float("-inf"), 0
    found = re.findall(_AMOUNT, text.lstrip("(["))
    if not found:
        return None
    numbers = [float(digits.replace(",", "")) for digits, _ in found]
    # In "10-20k" the k belongs to both ends, and in "500-2k" to the last.
    thousands = found[0][1] or (found[-1][1] and numbers[0] < numbers[-1])
    side = -1 if _BELOW.search(text) else int(len(found) > 1 or bool(_ABOVE.search(text)))
    return numbers[0] * (1000 if thousands else 1), side
