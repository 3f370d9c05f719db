"""Knowledge built by hand, so that answers are exact."""

import numpy as np

import finetti as ft
from finetti.models.coordinates import Categories, Line
from finetti.models.layout import Layout
from finetti.posterior import Posterior


def product_knowledge(metadata, draws, n_chains=1, lines=None):
    """Each draw is a list of components (weight, {name: parameters}).

    Parameters are a list of level probabilities, or a tuple (mean, deviation) of a latent normal,
    on the variate's own axis unless `lines` gives it another scale.
    """
    example = draws[0][0][1]
    coordinates = {
        name: (lines or {}).get(name, Line())
        if isinstance(example[name], tuple)
        else Categories(len(example[name]))
        for name in metadata
    }
    normals = [name for name in metadata if isinstance(example[name], tuple)]
    others = [name for name in metadata if name not in normals]
    with np.errstate(divide="ignore"):
        columns = [
            np.concatenate(
                [[np.log(weight)], *(part[n] for n in normals), *(np.log(part[n]) for n in others)]
            )
            for draw in draws
            for weight, part in draw
        ]
    first = np.cumsum([0, *map(len, draws)])
    return knowledge_of(metadata, Layout(coordinates, 0), first, np.array(columns).T, n_chains)


def one_component(metadata, parameters, **options):
    return product_knowledge(metadata, [[(1.0, parameters)]], **options)


def gaussian_knowledge(metadata, components, coordinates=None):
    """One draw of the factor model, whose margins change nothing.

    Each component is (weight, means, deviations, loadings), with a row of 2, 4, 8 or 16 loadings
    for each latent coordinate.
    """
    straight = Line(knots=(-1.0, 1.0), scores=(-1.0, 1.0), heap_segments=(False,))
    layout = Layout(
        {name: (coordinates or {}).get(name, straight) for name in metadata},
        np.shape(components[0][3])[1],
    )
    columns = [np.append(np.log(weight), np.column_stack(rest)) for weight, *rest in components]
    return knowledge_of(metadata, layout, np.array([0, len(columns)]), np.array(columns).T)


def knowledge_of(metadata, layout, first, components, n_chains=1):
    lines = [each for each in layout.coordinates.values() if isinstance(each, Line)]
    cutpoints = np.tile([score for line in lines for score in line.scores], (len(first) - 1, 1))
    dtype = np.float32 if layout.factors else np.float64
    posterior = Posterior(
        layout,
        n_chains,
        first,
        np.ascontiguousarray(components, dtype),
        cutpoints.astype(np.float32),
    )
    diagnostics = ft.Diagnostics(True, 1.0, 1.0, 0, 0, 1, (), np.empty((0, n_chains, 1)))
    model = ft.FactorModel() if layout.factors else ft.ProductModel()
    return ft.Knowledge(ft.Metadata(metadata), model, posterior, diagnostics, 0, {})
