"""The two models: how each describes a variate, its priors, and how long it may run."""

from finetti.errors import InputError
from finetti.models.factor import FactorModel
from finetti.models.product import ProductModel

Model = FactorModel | ProductModel
MODELS: dict[str, type[Model]] = {model.name: model for model in (FactorModel, ProductModel)}


def as_model(model: str | Model) -> Model:
    """What a `model=` argument stands for."""
    if isinstance(model, Model):
        return model
    if isinstance(model, str) and model in MODELS:
        return MODELS[model]()
    raise InputError(
        f"model must be 'factor', 'product', a FactorModel or a ProductModel, not {model!r}."
    )
