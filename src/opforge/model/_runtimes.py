"""What a runtime or device can run. docs/runtimes.md describes the file that says the same."""

from typing import Literal

from opforge._base.record import Record
from opforge.model._domains import Domain
from opforge.model._values import Atom

RUNTIME_FORMAT_VERSION = 1


class Bounds(Record, frozen=True, kw_only=True):
    """A range of numbers. `above` and `below` leave the number itself out.

    A bound that is a string names another parameter, whose elements count in turn. With a `step`,
    only every such number counts, starting at `minimum` or else at 0.
    """

    minimum: int | float | str | None = None
    maximum: int | float | str | None = None
    above: int | float | str | None = None
    below: int | float | str | None = None
    step: int | None = None


class Limit(Record, frozen=True, kw_only=True):
    """One thing that must hold of a node. `kind` is its key in a runtime file.

    `parameter` names an input, output, attribute or type variable. Where it is "", `dtypes` and
    `ranks` are about the operator's data, and the other kinds about the whole node. `values` has
    the dtypes, ranks or choices; the one number of a `max_` kind; or the names of a `same_` kind.
    """

    kind: Literal[
        "dtypes",
        "same_dtype",
        "same_shape",
        "ranks",
        "max_rank",
        "choices",
        "bounds",
        "constant",
        "absent",
        "present",
        "static",
        "max_inputs",
    ]
    parameter: str = ""
    values: tuple[Atom, ...] = ()
    bounds: Bounds | None = None


class Fault(Record, frozen=True, kw_only=True):
    """Nodes that a runtime does not run rightly: those of which all of `when` hold.

    A node that keeps all of `unless` is spared. With `values`, the fault shows only for such data.
    `case` is the file of a model that shows it, as the runtime file names it. A catalog also
    has that model as `case_text`, where the file is ONNX text.
    """

    when: tuple[Limit, ...] = ()
    unless: tuple[Limit, ...] = ()
    values: Literal["", "large", "small", "offset", "empty", "containers"] = ""
    outcome: Literal["refused", "wrong", "crash", "hang"] = "refused"
    note: str = ""
    case: str = ""
    case_text: str = ""


class Support(Record, frozen=True, kw_only=True):
    """One way in which a runtime takes an operator: within all of `limits`, and outside `faults`.

    It holds for models of the opsets `first` to `last`. `provider` is ONNX Runtime's execution
    provider, and "" for any other runtime.
    """

    first: int | None = None
    last: int | None = None
    limits: tuple[Limit, ...] = ()
    faults: tuple[Fault, ...] = ()
    note: str = ""
    provider: str = ""

    def covers(self, opset: int) -> bool:
        return (self.first or opset) <= opset <= (self.last or opset)


class RuntimeOperator(Record, frozen=True, kw_only=True):
    """A node runs if any one of `supports` takes it. Nobody ran an `untested` one."""

    domain: str
    name: str
    supports: tuple[Support, ...] = ()
    untested: bool = False


class OpsetRange(Record, frozen=True, kw_only=True):
    """The oldest and the newest opset of a domain that a runtime loads."""

    domain: str
    first: int = 1
    last: int


class Runtime(Record, frozen=True, kw_only=True):
    """A runtime or device, as a runtime file or an installed ONNX Runtime describes it.

    Any `kind` but "onnx" runs PyTorch's operators: a device of PyTorch's own, a back end that
    torchgen registers, or ExecuTorch. There the note of a `Support` is its kernel's name.

    A domain that `opsets` leaves out may have any opset. `ir_version` is the newest. `operators` is
    None where the runtime does not show them, and no node is then judged. `dtypes`, `max_rank` and
    `static` limit every input and output, except where an operator has a limit of that kind for it.
    One that `folds_sizes` takes for a constant whatever follows from constants and tensors' sizes.

    The last two are only ONNX Runtime's. `schemas` has the operators that it defines itself.
    Where it has no kernel, it runs a standard operator's function body, and on the CPU it computes
    float16 in float32; a runtime with `providers` is taken to do both.
    """

    name: str
    version: str = ""
    kind: Literal["onnx", "torch", "torchgen", "executorch"] = "onnx"
    evidence: Literal["stated", "measured"] = "stated"
    note: str = ""
    opsets: tuple[OpsetRange, ...] = ()
    ir_version: int | None = None
    local_functions: bool = True
    dtypes: tuple[str, ...] = ()
    max_rank: int | None = None
    static: bool = False
    folds_sizes: bool = False
    operators: tuple[RuntimeOperator, ...] | None = None
    schemas: tuple[Domain, ...] = ()
    providers: tuple[str, ...] = ()

    @property
    def title(self) -> str:
        return f"{self.name} {self.version}".rstrip()

    def opset_range(self, domain: str) -> OpsetRange | None:
        return next((each for each in self.opsets if each.domain == domain), None)
