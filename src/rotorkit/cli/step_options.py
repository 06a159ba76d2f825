"""Options that take their types and defaults from the step that a command calls."""

import inspect
from collections.abc import Callable
from typing import Annotated, Any, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., None])


def options_of(step: Callable[..., Any], /, **described: Any) -> Callable[[Command], Command]:
    """Give a command these options of ``step``, which it receives as its ``**options``.

    Each is described by its help, or by an ``Annotated`` type if it needs more than that.
    """

    def option(name: str, description: Any) -> inspect.Parameter:
        parameter = inspect.signature(step).parameters[name]
        if isinstance(description, str):
            flag = typer.Option(f"--{name.replace('_', '-')}", help=description)
            description = Annotated[parameter.annotation, flag]
        return parameter.replace(annotation=description)

    def decorate(command: Any) -> Any:
        *own, _ = inspect.signature(command).parameters.values()
        added = [option(*each) for each in described.items()]
        at = sum(parameter.kind != parameter.KEYWORD_ONLY for parameter in own)
        parameters = [*own[:at], *added, *own[at:]]
        command.__signature__ = inspect.Signature(parameters)
        command.__annotations__ = {one.name: one.annotation for one in parameters}
        return command

    return decorate
