"""Schemas and edits to them, as a team might write them."""

from typing import NamedTuple

from hypothesis import strategies as st

# Each type with the defaults that it may have.
TYPES = {
    **dict.fromkeys(["Tensor", "Tensor(a)", "Tensor(a!)", "Tensor(b!)", "Tensor(a -> *)"], ()),
    **dict.fromkeys(["Tensor(c!)", "Tensor(d!)"], ()),
    **dict.fromkeys(["Tensor[]", "Tensor(a!)[]", "Tensor[](a!)", "Tensor?[]", "Device", "Any"], ()),
    **dict.fromkeys(["Tensor?", "Tensor(a!)?", "int[]?", "int[2]?", "Generator?"], ("None",)),
    **dict.fromkeys(["int", "SymInt", "DeviceIndex"], ("0", "1", "Mean")),
    **dict.fromkeys(["int?", "float?", "Scalar?"], ("None", "1")),
    **dict.fromkeys(["float", "Scalar"], ("1", "1.0", "1e-5")),
    **dict.fromkeys(["int[2]", "SymInt[2]", "int[3]"], ("1", "[1, 1]", "[]")),
    **dict.fromkeys(["int[]", "SymInt[]", "float[]"], ("[]", "[1, 1]")),
    "bool": ("True", "False"),
    "SymBool": (),
    "complex": (),
    "str": ('"a"', "'b\\n'"),
    "ScalarType": ("long", "4", "float"),
    "ScalarType?": ("None", "long"),
    "MemoryFormat": ("contiguous_format", "1"),
    "Layout": ("strided",),
}


class Part(NamedTuple):
    type: str
    name: str
    default: str = ""

    def __str__(self):
        return f"{self.type} {self.name}{self.default and '='}{self.default}".strip()


class Schema(NamedTuple):
    """The arguments from `star` on must be named."""

    arguments: tuple[Part, ...]
    star: int
    results: tuple[Part, ...]

    @property
    def text(self):
        texts = list(map(str, self.arguments))
        texts[self.star : self.star] = ["*"] * (self.star < len(texts))
        return f"team::f({', '.join(texts)}) -> ({', '.join(map(str, self.results))})"


def random_part(random, name, defaults=True):
    type_ = random.choice(list(TYPES))
    return Part(type_, name, random.choice(["", *TYPES[type_] * defaults]))


def random_schema(random):
    arguments = [random_part(random, name) for name in "abcd"[: random.randrange(5)]]
    # PyTorch wants no positional argument without a default after one that has one.
    arguments.sort(key=lambda part: bool(part.default))
    star = random.randint(0, len(arguments))
    outs = [Part("Tensor(c!)", "out"), Part("Tensor(d!)", "out2")][: random.randrange(3)]
    names = random.choice([[], [""], ["", ""], ["y"], ["y", "z"]])
    results = tuple(random_part(random, name, defaults=False) for name in names)
    return Schema((*arguments, *outs), star, results)


def edited(random, schema):
    field = random.choice(["arguments"] * 4 + ["results", "star"])
    if field == "star":
        return schema._replace(star=random.randint(0, len(schema.arguments)))
    parts, is_argument = list(getattr(schema, field)), field == "arguments"
    fresh = random_part(random, f"n{random.randrange(10**6)}", defaults=is_argument)
    edit = random.choice(["retype"] * 3 + ["default", "add", "add", "remove", "rename", "move"])
    at = random.randrange(len(parts) or 1)
    if edit == "add" or not parts:
        parts.insert(random.randint(0, len(parts)), fresh)
    elif edit == "retype":
        near = [type_ for type_ in TYPES if parts[at].default in ("", *TYPES[type_])]
        parts[at] = parts[at]._replace(type=random.choice(near))
    elif edit == "default" and is_argument:
        parts[at] = parts[at]._replace(default=random.choice(["", *TYPES[parts[at].type]]))
    elif edit == "rename":
        parts[at] = parts[at]._replace(name=fresh.name)
    elif edit == "move":
        parts.insert(random.randrange(len(parts)), parts.pop(at))
    else:
        del parts[at]
    return schema._replace(**{field: tuple(parts)})


def schemas():
    return st.randoms(use_true_random=False).map(random_schema)
