"""Results on the Palmer penguins that the documentation of the R package Prova prints.

Prova is by P.G.L. Porta Mana, and its model is the product model. The figures are cut to five
digits. Tolerances are in standard deviations of a result's samples, unless they say otherwise.
"""

import warnings
from functools import cache
from typing import NamedTuple

import finetti as ft

SPECIES = ["Adelie", "Chinstrap", "Gentoo"]
METADATA = ft.Metadata(
    {
        "species": ft.Nominal(SPECIES),
        "island": ft.Nominal(["Biscoe", "Dream", "Torgersen"]),
        "bill_len": ft.Continuous(min=0, step=0.1),
        "bill_dep": ft.Continuous(min=0, step=0.1),
        "flipper_len": ft.Continuous(min=0, step=1),
        "body_mass": ft.Continuous(min=0, step=25),
        "sex": ft.Nominal(["female", "male"]),
        "year": ft.Ordinal([2007, 2008, 2009]),
    }
)

# fmt: off
_SHUFFLED_ROWS = [
    10, 307, 94, 301, 194, 271, 17, 252, 276, 249, 318, 283, 112, 265, 56, 159, 12, 97, 216, 161,
    302, 250, 6, 81, 86, 166, 261, 180, 259, 281, 144, 237, 59, 49, 128, 338, 243, 210, 266, 341,
    215, 293, 239, 298, 104, 342, 55, 233, 125, 69, 257, 68, 43, 150, 114, 157, 253, 14, 79, 234,
]
# fmt: on
_FITS = {
    "first10": (_SHUFFLED_ROWS[:10], list(METADATA)),
    "first60": (_SHUFFLED_ROWS, list(METADATA)),
    "all": (slice(None), list(METADATA)),
    "two_variates": (slice(None), ["species", "bill_len"]),
}


@cache
def fit(name):
    rows, names = _FITS[name]
    data = ft.datasets.penguins().iloc[rows]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ft.ConvergenceWarning)
        return ft.learn(data, {n: METADATA[n] for n in names}, model="product", seed=1)


class Tolerance(NamedTuple):
    value: float
    quantile: float


def tolerance(name):
    """The figures of `two_variates` were published from only 225 samples."""
    return Tolerance(0.4, 0.6) if name == "two_variates" else Tolerance(0.15, 0.3)


ADELIE, CHINSTRAP, GENTOO = ({"species": name} for name in SPECIES)
ONE_PENGUIN = ADELIE | {
    "island": "Torgersen",
    "bill_len": 37.8,
    "bill_dep": 17.1,
    "flipper_len": 186,
    "body_mass": 3300,
    "year": 2007,
}

# The probabilities of the quantiles, by how many were published.
QUANTILE_LEVELS = {0: (), 2: (0.055, 0.945), 4: (0.055, 0.25, 0.75, 0.945)}

# For each fit: y, x, value, quantiles. Some questions were published twice, from separate runs.
# fmt: off
PROBABILITIES = {
    "first10": [
        (ADELIE, None, 0.29474, [0.11339, 0.2055, 0.3743, 0.50779]),
        (CHINSTRAP, None, 0.30773, [0.12531, 0.2154, 0.3916, 0.51994]),
        (GENTOO, None, 0.39753, [0.1956, 0.2989, 0.4879, 0.6246]),
        ({"species": "Chinstrap", "sex": "female"}, None, 0.133, [0.03576, 0.0758, 0.1761, 0.2755]),
        ({"species": "Adelie", "sex": "male"}, None, 0.1301, [0.0328, 0.07215, 0.1758, 0.27]),
        ({"species": "Gentoo", "sex": "male"}, None, 0.1063, [0.02241, 0.0538, 0.141, 0.2398]),
        (CHINSTRAP, {"island": "Biscoe"}, 0.1388, [0.01329, 0.0501, 0.1968, 0.3597]),
        (ADELIE, {"island": "Dream"}, 0.3555, [0.1015, 0.2219, 0.4783, 0.6543]),
        (GENTOO, {"island": "Dream"}, 0.1692, [0.0194, 0.0665, 0.2409, 0.429]),
        ({"sex": "male"}, ONE_PENGUIN, 0.3179, [0.0248, 0.1233, 0.4776, 0.746]),
    ],
    "first60": [
        (ADELIE, None, 0.3938, [0.298, 0.3512, 0.4344, 0.4961]),
        (CHINSTRAP, None, 0.21163, [0.1351, 0.17493, 0.2449, 0.2997]),
        (GENTOO, None, 0.39456, [0.2977, 0.3511, 0.4349, 0.4942]),
    ],
    "all": [
        (ADELIE, None, 0.44308, [0.4014, 0.42545, 0.46085, 0.48626]),
        (CHINSTRAP, None, 0.19933, [0.16638, 0.18469, 0.21347, 0.23389]),
        (GENTOO, None, 0.35759, [0.31631, 0.34008, 0.37492, 0.39872]),
        (ADELIE, {"island": "Biscoe"}, 0.26848, [0.21628, 0.24506, 0.29078, 0.32412]),
        (CHINSTRAP, {"island": "Biscoe"}, 0.01189, [0.00271, 0.00622, 0.01552, 0.02612]),
        (GENTOO, {"island": "Biscoe"}, 0.71963, [0.6632, 0.69682, 0.74309, 0.77266]),
        (ADELIE, {"bill_len": 40}, 0.94827, [0.91272, 0.93652, 0.96289, 0.97634]),
        ({"island": "Torgersen", "species": "Chinstrap"}, None,
         0.003103, [0.000413, 0.001247, 0.004181, 0.00824]),
    ],
    "two_variates": [
        (ADELIE, None, 0.44021, [0.39457, 0.48821]),
        (CHINSTRAP, None, 0.19905, [0.16607, 0.23162]),
        (GENTOO, None, 0.36074, [0.31969, 0.40321]),
        (ADELIE, {"bill_len": 43}, 0.46353, [0.36123, 0.4199, 0.507, 0.56549]),
        (CHINSTRAP, {"bill_len": 43}, 0.15503, [0.092702, 0.1266, 0.1845, 0.21943]),
        (GENTOO, {"bill_len": 43}, 0.38144, [0.29615, 0.3389, 0.4214, 0.48904]),
        (ADELIE, {"bill_len": 44}, 0.22205, [0.14695, 0.1814, 0.2546, 0.30402]),
        (CHINSTRAP, {"bill_len": 44}, 0.22032, [0.14212, 0.1828, 0.2558, 0.305]),
        (GENTOO, {"bill_len": 44}, 0.55763, [0.46141, 0.5108, 0.6008, 0.66896]),
        ({"species": "Adelie", "bill_len": 43}, None, 0.0018332, [0.0012931, 0.0023405]),
        ({"species": "Chinstrap", "bill_len": 43}, None, 0.0006124, [0.00035046, 0.00091039]),
        ({"species": "Gentoo", "bill_len": 43}, None, 0.0015094, [0.0010585, 0.0020202]),
        ({"species": "Adelie", "bill_len": 44}, None, 0.00096043, [0.0005966, 0.0013332]),
        ({"species": "Chinstrap", "bill_len": 44}, None, 0.00095059, [0.00059612, 0.0013419]),
        ({"species": "Gentoo", "bill_len": 44}, None, 0.0024192, [0.001805, 0.0031778]),
        ({"bill_len": ft.at_most(43)}, ADELIE, 0.9349, [0.9067, 0.9241, 0.946, 0.9574]),
        ({"bill_len": ft.at_least(43.1)}, ADELIE, 0.0651, [0.0426, 0.054, 0.0759, 0.0933]),
        ({"bill_len": ft.at_most(39.2)}, None, 0.25243, []),
        ({"bill_len": ft.at_most(44.3)}, None, 0.50208, []),
        ({"bill_len": ft.at_most(48.3)}, None, 0.75046, []),
        ({"bill_len": ft.at_most(37.0)}, ADELIE, 0.25456, []),
        ({"bill_len": ft.at_most(38.8)}, ADELIE, 0.50603, []),
        ({"bill_len": ft.at_most(40.6)}, ADELIE, 0.75192, []),
        (ADELIE, None, 0.44068, [0.39882, 0.48299]),
        (CHINSTRAP, None, 0.19842, [0.16236, 0.23575]),
        (GENTOO, None, 0.3609, [0.3237, 0.40177]),
        (ADELIE, {"bill_len": 43}, 0.46474, [0.36692, 0.56787]),
        (CHINSTRAP, {"bill_len": 43}, 0.14583, [0.080962, 0.21909]),
        (GENTOO, {"bill_len": 43}, 0.38942, [0.29852, 0.4812]),
        (ADELIE, {"bill_len": 44}, 0.22232, [0.14477, 0.30694]),
        (CHINSTRAP, {"bill_len": 44}, 0.20545, [0.11976, 0.29656]),
        (GENTOO, {"bill_len": 44}, 0.57223, [0.46713, 0.67182]),
        ({"species": "Adelie", "bill_len": 43}, None, 0.0018191, [0.001245, 0.0023718]),
        ({"species": "Chinstrap", "bill_len": 43}, None, 0.00057122, [0.00030272, 0.00089759]),
        ({"species": "Gentoo", "bill_len": 43}, None, 0.0015231, [0.0010683, 0.0020257]),
        ({"species": "Adelie", "bill_len": 44}, None, 0.00095544, [0.00056004, 0.0013616]),
        ({"species": "Chinstrap", "bill_len": 44}, None, 0.00088261, [0.0004821, 0.0012888]),
        ({"species": "Gentoo", "bill_len": 44}, None, 0.0024593, [0.00179, 0.0031517]),
    ],
}
# fmt: on

# Of bill_len in `two_variates`, good to two steps. Low and high are the 5.5% and 94.5% points.
QUARTILES = {"values": [39.2, 44.3, 48.3], "low": [38.7, 43.2, 47.8], "high": [39.8, 45.1, 48.9]}
ADELIE_QUARTILES = [37.0, 38.8, 40.6]

# By fit and pair. Good to 0.015 Sh or three stated accuracies, and r_gauss to 0.02.
INFORMATION = {
    ("all", "island", "species"): {
        "value": 0.62664,
        "r_gauss": 0.76191,
        "quantiles": [0.553, 0.7075],
    },
    ("all", "body_mass", "bill_len"): {"r_gauss": 0.67},
    ("two_variates", "species", "bill_len"): {"value": 0.744, "accuracy": 0.015},
}

# Gentoo against Chinstrap on Biscoe in `first60`. Ratios are compared on the log scale.
CONTRAST = {
    "levels": [0.055, 0.5, 0.945],
    "difference": [0.54672, 0.70321, 0.83174],
    "ratio": [6.7409, 21.109, 97.684],
}

# Four actions by the three species in `two_variates`. The last figures are good to 0.08.
DECISION = {
    "utility": [[1.8, -1.1, -0.49], [0.42, 0.2, 0.35], [1.6, -0.51, -0.48], [-0.12, 0.35, 0.62]],
    "values": [0.39667, 0.35096, 0.42967, 0.2405],
    "probability_best": [0.018, 0.102, 0.88, 0.0],
}
