"""The options and messages that `compress` and `evaluate` share. Cheap to import."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from skillreducer.commands.terminal import warn
from skillreducer.errors import UsageError
from skillreducer.models.concurrency import DEFAULT_CONCURRENCY
from skillreducer.skill.text import counted

if TYPE_CHECKING:
    from skillreducer.models.model import Model


@dataclass(frozen=True)
class ModelOptions:
    max_cost: float | None = None
    max_tokens: int | None = None
    prices: tuple[tuple[float, float], ...] = ()
    concurrency: int = DEFAULT_CONCURRENCY
    cache_dir: Path | None = None


def _dollars(text: str) -> float:
    amount = float(text.strip().removeprefix("$"))
    if not 0 <= amount < math.inf:
        raise ValueError(f"{text!r} is not an amount of dollars")
    return amount


def _price(text: str) -> tuple[float, float]:
    if text.count(",") != 1:
        raise ValueError("give two amounts, as in 3,15")
    input_dollars, output_dollars = map(_dollars, text.split(","))
    return input_dollars, output_dollars


_OPTIONS = [
    click.option(
        "--max-cost", type=_dollars, metavar="DOLLARS", help="Never spend more than this in one run."
    ),
    click.option(
        "--max-tokens",
        type=click.IntRange(min=0),
        metavar="N",
        help="Never use more model tokens than this in one run.",
    ),
    click.option(
        "--price",
        "prices",
        type=_price,
        multiple=True,
        metavar="IN,OUT",
        help="Dollars per million input and output tokens; once for all models, or once for each.",
    ),
    click.option(
        "--concurrency",
        type=click.IntRange(min=1),
        default=DEFAULT_CONCURRENCY,
        show_default=True,
        metavar="N",
        help="Calls to a model at one time.",
    ),
    click.option(
        "--cache-dir",
        type=click.Path(file_okay=False, path_type=Path),
        help="Where answers are kept.  [default: your user cache folder]",
    ),
]


def model_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options to a command, which receives them as one argument, `model_options`."""

    @wraps(command)
    def with_options(*args: Any, **kwargs: Any) -> Any:
        options = ModelOptions(**{field.name: kwargs.pop(field.name) for field in fields(ModelOptions)})
        return command(*args, model_options=options, **kwargs)

    decorated: Callable[..., Any] = with_options
    for option in reversed(_OPTIONS):
        decorated = option(decorated)
    return decorated


def refuse_cap_with_harness(harness: str | None, options: ModelOptions) -> None:
    if harness and (options.max_cost, options.max_tokens) != (None, None):
        raise UsageError("OpenCode calls the model itself, so a spending cap cannot be kept with --harness")


def open_models(specs: Sequence[str], options: ModelOptions) -> list["Model"]:
    """Open each SPEC, all under one cap."""
    from skillreducer.models.endpoint import refuse_shared_key
    from skillreducer.models.model import Spending, open_model
    from skillreducer.models.prices import flat_price

    if len(options.prices) not in (0, 1, len(specs)):
        raise UsageError(f"give --price once, or once for each of the {len(specs)} models")
    refuse_shared_key(list(specs))
    spending = Spending(max_tokens=options.max_tokens, max_dollars=options.max_cost)
    prices = [flat_price(*pair) for pair in options.prices]
    return [
        open_model(
            spec,
            spending=spending,
            cache_dir=options.cache_dir,
            price=prices[index % len(prices)] if prices else None,
            concurrency=options.concurrency,
        )
        for index, spec in enumerate(specs)
    ]


def print_estimate(model: "Model", input_tokens: int, output_tokens: int) -> None:
    from skillreducer.models.prices import estimated_dollars

    cost = "price unknown"
    if model.price:
        cost = f"about {_shown(estimated_dollars(model.price, input_tokens, output_tokens))}"
    warn(
        f"Estimate for {model.spec}: {input_tokens:,} input and {output_tokens:,} output tokens, "
        f"{cost}; cached answers are free."
    )


def _shown(dollars: float) -> str:
    return f"${dollars:,.2f}" if dollars >= 0.1 or not dollars else f"${dollars:.4f}"


def print_usage(models: Sequence["Model"]) -> None:
    """Say on stderr what this run spent."""
    for model in models:
        total = model.usage.total
        if not total.calls:
            if total.cached_calls:
                warn(f"{model.spec}: no calls, {counted(total.cached_calls, 'stored answer')} used")
            continue
        for name, tally in [(model.spec, total), *((f"  {p}", t) for p, t in model.usage.by_purpose.items())]:
            cost = "" if tally.dollars is None else f", {_shown(tally.dollars)}"
            warn(
                f"{name}: {counted(tally.calls, 'call')} and {tally.cached_calls:,} cached, "
                f"{tally.input_tokens:,} input and {tally.output_tokens:,} output tokens{cost}"
            )


def print_pending(models: Sequence["Model"]) -> bool:
    """Say on stderr which questions wait, and return whether any do."""
    waiting = sorted({request for model in models for request in model.pending})
    for rejection in sorted({rejection for model in models for rejection in model.rejected}):
        warn(f"rejected {rejection}")
    for folder, number in Counter(request.parent for request in waiting).items():
        warn(
            f"{counted(number, 'question')} {'waits' if number == 1 else 'wait'} in {folder}. "
            "Each file says where its answer goes; then run the same command again."
        )
    return bool(waiting)
