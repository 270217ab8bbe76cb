"""Random ops, each with an edited copy, as OpLists in text."""

import copy
import random

DTYPES = ["DT_FLOAT", "DT_INT32", "DT_HALF"]
KINDS = {"T": "type", "U": "type", "N": "int", "M": "int", "L": "list(type)", "mode": "string"}
KINDS |= {"k": "int", "sizes": "list(int)", "x": "type"}
NAMES = {"input_arg": ["a", "b", "c", "d", "k"], "output_arg": ["y", "z", "w"]}


def _attribute(name, rng, kind=None):
    kind = kind or KINDS[name]
    fields = {"type": f'"{kind}"'}
    field, values = {
        "type": ("type", DTYPES),
        "list(type)": ("type", DTYPES),
        "string": ("s", ['"p"', '"q"', '"r"']),
    }.get(kind, ("i", [0, 1, 2]))
    if field != "i" and rng.random() < 0.5:
        values = rng.sample(values, rng.randint(1, 3))
        fields["allowed_values"] = f"{{ list {{ {field}: [{', '.join(values)}] }} }}"
    if name in "NML" or (kind in ("int", "list(int)") and rng.random() < 0.4):
        fields |= {"has_minimum": "true", "minimum": rng.choice([0, 0, 1, 2])}
    if rng.random() < 0.7:
        items = ", ".join(map(str, rng.choices(values, k=rng.randint(0, 2))))
        one, several = f"{field}: {rng.choice(values)}", f"list {{ {field}: [{items}] }}"
        fields["default_value"] = f"{{ {several if 'list' in kind else one} }}"
    return fields


def _retype(op, argument, rng):
    for key in ("type", "type_attr", "type_list_attr", "number_attr"):
        argument.pop(key, None)
    variable = rng.choice([None, None, None, "T", "T", "U", "L"])
    if variable is None:
        argument["type"] = rng.choice(DTYPES[:2])
    else:
        _use(op, argument, "type_list_attr" if variable == "L" else "type_attr", variable, rng)
    if variable != "L" and rng.random() < 0.25:
        _use(op, argument, "number_attr", rng.choice("NM"), rng)


def _use(op, argument, key, name, rng):
    argument[key] = f'"{name}"'
    op["attr"].setdefault(name, _attribute(name, rng))


def _add_argument(op, side, rng):
    taken = {argument["name"] for argument in op[side]}
    if free := [name for name in NAMES[side] if f'"{name}"' not in taken]:
        argument = {"name": f'"{rng.choice(free)}"'}
        _retype(op, argument, rng)
        op[side].insert(rng.randint(0, len(op[side])), argument)


def _edit(op, rng):
    side = rng.choice(["input_arg", "input_arg", "output_arg"])
    arguments, attributes = op[side], op["attr"]
    argument = rng.choice(arguments or [{}])
    name = rng.choice([*attributes, rng.choice(list(KINDS))])
    match rng.randrange(13):
        case 0:
            _add_argument(op, side, rng)
        case 1 if arguments:
            arguments.remove(argument)
        case 2:
            rng.shuffle(arguments)
        case 3:
            argument["name"] = f'"{rng.choice(NAMES[side])}"'
        case 4 | 5:
            _retype(op, argument, rng)
        case 6:
            argument["is_ref"] = "false" if argument.get("is_ref") == "true" else "true"
        case 7 | 8:
            attributes[name] = _attribute(name, rng, rng.choice([None] * 8 + ["int", "type"]))
        case 9:
            attributes.pop(name, None)
        case 10:
            del arguments[rng.randint(1, 3) :]
            _use(op, argument, "number_attr", rng.choice("NM"), rng)
        case 11:
            argument.pop("type", None)
            _use(op, argument, "type_attr", rng.choice("TU"), rng)
        case 12:
            op["deprecated"] = not op["deprecated"]


def _text(name, op):
    def message(key, fields):
        return f"{key} {{ {' '.join(f'{field}: {value}' for field, value in fields.items())} }}"

    parts = [message(side, argument) for side in NAMES for argument in op[side]]
    parts += [message("attr", {"name": f'"{n}"'} | fields) for n, fields in op["attr"].items()]
    parts += ["deprecation { version: 20 }"] * op["deprecated"]
    return f'op {{ name: "{name}" {" ".join(parts)} }}'


def pairs(count, seed=0):
    """Each op's name, with its old and its new text. Some could not be registered."""
    rng = random.Random(seed)
    for number in range(count):
        old = {"input_arg": [], "output_arg": [], "attr": {}, "deprecated": rng.random() < 0.1}
        for side in rng.choices(["input_arg", "input_arg", "output_arg"], k=rng.randint(1, 4)):
            _add_argument(old, side, rng)
        for _ in range(2):
            _edit(old, rng)
        new = copy.deepcopy(old)
        for _ in range(rng.randint(1, 3)):
            _edit(new, rng)
        yield f"Op{number}", _text(f"Op{number}", old), _text(f"Op{number}", new)
