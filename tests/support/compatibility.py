"""Whether today's interface and results keep what a release promised. Additions are fine."""

import ast
import json
import math
import re

# Tuples, which break if they gain a field.
UNPACKED = ("BatchStep.", "Analysis.", "Frame.", "Transitions.", "Afterstates.")


def differences(old, new, tolerance=1e-5, at=""):
    """Where the JSON value `new` lacks or changes something in `old`."""
    if isinstance(old, dict) and isinstance(new, dict):
        missing = [f"{at}/{key} is missing" for key in old if key not in new]
        parts = [(key, old[key], new[key]) for key in old if key in new]
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        missing, parts = [], zip(range(len(old)), old, new, strict=True)
    else:
        is_close = {type(old), type(new)} <= {int, float} and (
            math.isclose(old, new, rel_tol=tolerance * isinstance(old, float), abs_tol=tolerance)
            or (math.isnan(old) and math.isnan(new))
        )
        return [] if is_close or old == new else [f"{at} was {old!r}, and is {new!r}"]
    return missing + [
        line for key, a, b in parts for line in differences(a, b, tolerance, f"{at}/{key}")
    ]


def kinds(value):
    """The fields of a JSON value and their types. A list is shown by its first item."""
    if isinstance(value, dict):
        return {key: kinds(inner) for key, inner in value.items()}
    if isinstance(value, list):
        return [kinds(inner) for inner in value[:1]]
    return type(value).__name__.replace("float", "number").replace("int", "number")


def results_of(part):
    return json.loads(json.dumps(list(part()), default=lambda array: array.tolist()))


def without_bounds(value):
    """Results less the bounds of their intervals, which were too narrow in the first release."""
    if isinstance(value, dict):
        kept = (key for key in value if not re.search(r"(^|_)(low|high)$", key))
        return {key: without_bounds(value[key]) for key in kept}
    return list(map(without_bounds, value)) if isinstance(value, list) else value


def broken_promises(old, new):
    """The lines of the listing `old` that the listing `new` does not honour."""
    broken = [line for line in old if not any(_honours(line, other) for other in new)]
    for kind in UNPACKED:
        before, now = (_fields(lines, kind) for lines in (old, new))
        broken += [f"the fields {before}"] if before and before != now else []
    for command in {line.split()[1] for line in old if line.startswith("icegames ")}:
        before, now = (_arguments(lines, command) for lines in (old, new))
        broken += [f"the order of {before}"] if before != [a for a in now if a in before] else []
    return broken


def _fields(lines, kind):
    return [line for line in lines if line.startswith(kind) and "(" not in line]


def _arguments(lines, command):
    return [line for line in lines if line.startswith(f"icegames {command} ") and " -" not in line]


def _honours(old, new):
    if old == new:
        return True
    if old.startswith("icegames "):
        (command, flags, default), (command_now, flags_now, default_now) = map(_flag, (old, new))
        return (
            bool(flags) and flags <= flags_now and (command, default) == (command_now, default_now)
        )
    (name, _, signature), (name_now, _, signature_now) = old.partition("("), new.partition("(")
    if name != name_now or not (signature and signature_now):
        return False
    return _takes_the_same_calls(_parse(signature), _parse(signature_now))


def _flag(line):
    words, _, default = line.partition(" = ")
    return words.split(" -")[0], set(re.findall(r" (-\S+)", words)), default


def _parse(signature):
    source = re.sub(r"<[^>]*>", lambda found: repr(found[0]), signature)  # an enum's repr
    return ast.parse(f"def f({source}: ...").body[0].args


def _places(arguments):
    return [a.arg for a in arguments.posonlyargs + arguments.args]


def _defaults(arguments):
    """Each parameter's default as text, or None if it is required."""
    places = _places(arguments)
    names = places + [a.arg for a in arguments.kwonlyargs]
    values = [None] * (len(places) - len(arguments.defaults)) + arguments.defaults
    values += arguments.kw_defaults
    return {name: value and ast.unparse(value) for name, value in zip(names, values, strict=True)}


def _takes_the_same_calls(old, new):
    places, places_now = _places(old), _places(new)
    if len(places_now) < len(places) or (old.kwarg and not new.kwarg):
        return False
    if old.vararg and not (new.vararg and len(places) == len(places_now)):
        return False
    keywords, keywords_now = ({a.arg for a in each.args + each.kwonlyargs} for each in (old, new))
    # The parameter that now gets each old argument, which must be the same by place and by name.
    target = {name: name for name in keywords} | dict(zip(places, places_now, strict=False))
    if any(target[name] != name or name not in keywords_now for name in keywords):
        return False
    defaults = _defaults(new)
    kept = all(value in (None, defaults[target[name]]) for name, value in _defaults(old).items())
    return kept and all(defaults[name] for name in defaults.keys() - target.values())
