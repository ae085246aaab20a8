"""Options that several commands share. Typer reads a command's options from its signature, and has no groups."""

from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from typing import Any, NamedTuple, get_args

import typer


class MadeBy(NamedTuple):
    """As in `Annotated[T, MadeBy(maker)]`: the command takes the maker's options, and is given what it returns."""

    maker: Callable[..., Any]


class Commands(typer.Typer):
    """A group of commands whose parameters may be `MadeBy` a function."""

    def command(self, name: str | None = None, **settings: Any) -> Callable[[Any], Any]:
        register = super().command(name, **settings)
        return lambda function: register(_with_makers_options(function))


def _with_makers_options(command: Callable[..., None]) -> Callable[..., None]:
    makers: dict[str, Callable[..., Any]] = {}
    options: list[Parameter] = []
    for name, parameter in signature(command).parameters.items():
        if marks := [mark for mark in get_args(parameter.annotation) if isinstance(mark, MadeBy)]:
            makers[name] = marks[0].maker
            options += signature(makers[name]).parameters.values()
        else:
            options.append(parameter)

    @wraps(command)
    def run(**given: Any) -> None:
        for name, maker in makers.items():
            given[name] = maker(**{option: given.pop(option) for option in signature(maker).parameters})
        command(**given)

    vars(run)["__signature__"] = Signature([option.replace(kind=Parameter.KEYWORD_ONLY) for option in options])
    run.__annotations__ = {option.name: option.annotation for option in options}
    return run
