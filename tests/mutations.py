"""Seeded damage to JSON data."""

import copy
from fractions import Fraction

JUNK = [None, True, -1, 0, 1, 2, 10**30, -(10**30), 0.5, "", "x", "1/0", "1e999999999", [], [[]], {}, {"": 0}]


def slots(data):
    for key in list(data) if isinstance(data, dict) else range(len(data)):
        yield data, key
        if isinstance(data[key], dict | list):
            yield from slots(data[key])


def mutated(data, draw):
    data = copy.deepcopy(data)
    for _ in range(draw.randint(1, 3)):
        if not (places := list(slots(data))):
            break
        holder, key = draw.choice(places)
        other, other_key = draw.choice(places)
        match draw.randrange(6):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(draw.choice(JUNK))
            case 2:
                holder[key] = copy.deepcopy(other[other_key])
            case 3 if isinstance(holder, list):
                holder.insert(key, copy.deepcopy(holder[key]))
            case _:
                holder[key] = nudged(holder[key], draw)
    return data


def nudged(value, draw):
    if isinstance(value, int):
        return draw.choice([value + 1, value - 1, -value, 2 * value])
    if not isinstance(value, str) or not value.lstrip("-").replace("/", "").isdigit() or value == "1/0":
        return value
    return str(Fraction(value) * draw.choice([-1, 0, 2, Fraction(1, 2), 1 + Fraction(1, 10**12)]))
