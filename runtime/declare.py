"""The `@node` decorator: one declaration gives a node's ports, parameters and help."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, TypeVar, get_args, get_origin, get_type_hints

from .blocks import Block
from .node import WHOLE_RECORDING, Node, Sender, Source, Writer
from .parameters import Parameter, without_none
from .windows import Window

Declared = TypeVar("Declared", bound=Callable[..., Any])
Need = Literal["items", "window", "recording", "data set"]


@dataclass(frozen=True)
class PortType:
    """An input or an output of a node type."""

    name: str
    kind: type[Block]
    need: Need = "items"
    optional: bool = False

    def accepts(self, output: "PortType") -> bool:
        return issubclass(output.kind, self.kind)


@dataclass(frozen=True, eq=False)
class NodeType:
    """Everything that the checks, the executor, the editor and the reference know of a node."""

    make: type[Node]
    doc: str
    subject: str
    inputs: tuple[PortType, ...]
    outputs: tuple[PortType, ...]
    parameters: dict[str, Parameter]
    file: Path | None
    """Where it is declared."""

    @property
    def summary(self) -> str:
        return " ".join(self.doc.split("\n\n")[0].split())

    @property
    def is_source(self) -> bool:
        return issubclass(self.make, Source)

    @property
    def is_live(self) -> bool:
        return issubclass(self.make, Source) and self.make.live

    @property
    def is_writer(self) -> bool:
        return issubclass(self.make, Writer)

    @property
    def is_sender(self) -> bool:
        return issubclass(self.make, Sender)

    def needs(self, need: Need) -> bool:
        return any(port.need == need for port in self.inputs)


def node(declared: Declared) -> Declared:
    """Declare a function or a `Node` subclass as a node, and return it unchanged.

    A function's arguments are its inputs and its keyword-only arguments its parameters. The result is the output: a
    block, None for nothing yet, a list of blocks, or a NamedTuple of those for several outputs.
    """
    make: type[Node]
    if isinstance(declared, type):
        make, parameters = declared, _class_parameters(declared)
        method = declared.read if issubclass(declared, Source) else declared.process  # type: ignore[attr-defined]
    else:
        make, parameters, method = _node_class(declared), _function_parameters(declared), declared
    hints = get_type_hints(method, include_extras=True)
    if "return" not in hints:
        raise TypeError(f"node '{declared.__name__}' must annotate its result, as that is its output")
    if issubclass(make, Source):
        inputs: tuple[PortType, ...] = ()
        yielded = get_args(hints["return"])[0]
        kinds = [kind for kind in get_args(yielded) or [yielded] if isinstance(kind, type) and issubclass(kind, Block)]
        outputs = _outputs(kinds[0]) if kinds else ()
    else:
        names = [name for name in inspect.signature(method).parameters if name != "self" and name not in parameters]
        inputs, outputs = tuple(_input(name, hints.get(name)) for name in names), _outputs(hints["return"])
        if not inputs or inputs[0].optional:
            raise TypeError(f"node '{declared.__name__}' needs a first input that is not optional")
    if taken := sorted(parameters.keys() & {*vars(Node), "process", "results"}):
        raise TypeError(
            f"node '{declared.__name__}' cannot have a parameter '{taken[0]}', as every node has that member"
        )
    package = declared.__module__.split(".")
    subject = getattr(make, "subject", "") or (package[-2] if len(package) > 1 else "own")
    file = Path(inspect.unwrap(method).__code__.co_filename)
    doc = inspect.cleandoc(declared.__doc__ or "")
    declared.node_type = NodeType(make, doc, subject, inputs, outputs, parameters, file if file.is_file() else None)  # type: ignore[attr-defined]
    return declared


def _node_class(function: Callable[..., Any]) -> type[Node]:
    class FunctionNode(Node):
        def process(self, *inputs: Any) -> Any:
            return function(*inputs, **self.__dict__)

    return FunctionNode


def _function_parameters(function: Callable[..., Any]) -> dict[str, Parameter]:
    hints = get_type_hints(function, include_extras=True)
    keywords = [p for p in inspect.signature(function).parameters.values() if p.kind is p.KEYWORD_ONLY]
    for keyword in keywords:
        if keyword.default is keyword.empty or keyword.name not in hints:
            raise TypeError(f"parameter '{keyword.name}' of node '{function.__name__}' needs a type and a default")
    return {p.name: Parameter.declared(p.name, hints[p.name], p.default) for p in keywords}


def _class_parameters(cls: type) -> dict[str, Parameter]:
    return {
        name: Parameter.declared(name, hint, getattr(cls, name))
        for name, hint in _own_hints(cls).items()
        if hasattr(cls, name) and not name.startswith("_") and ClassVar not in (hint, get_origin(hint))
    }


def _own_hints(cls: type) -> dict[str, Any]:
    """The annotations of a class and of its bases below the runtime's own."""
    bases = [base for base in reversed(cls.__mro__) if base.__module__ != Node.__module__]
    return {name: hint for base in bases for name, hint in inspect.get_annotations(base, eval_str=True).items()}


def _input(name: str, hint: Any) -> PortType:
    hint, optional = without_none(hint)
    need: Need = "items"
    origin = get_origin(hint)
    if origin is Window:
        need = "window"
    elif origin is list:
        need = "data set"
    elif origin is Annotated and WHOLE_RECORDING in get_args(hint):
        need = "recording"
    return PortType(name, _block_type(name, hint if need == "items" else get_args(hint)[0]), need, optional)


def _outputs(hint: Any) -> tuple[PortType, ...]:
    hint, _ = without_none(hint)
    if hint is type(None):
        return ()
    if hasattr(hint, "_fields"):
        return tuple(PortType(name, _outputs(member)[0].kind) for name, member in get_type_hints(hint).items())
    kind = _block_type("result", get_args(hint)[0] if get_origin(hint) is list else hint)
    # A single output is named after the last word of its type: JointValues gives "values".
    return (PortType(re.split(r"(?<=[a-z])(?=[A-Z])", kind.__name__)[-1].lower(), kind),)


def _block_type(name: str, hint: Any) -> type[Block]:
    if not (isinstance(hint, type) and issubclass(hint, Block)):
        raise TypeError(f"port '{name}' must be annotated with a Block subclass, not {hint}")
    return hint
