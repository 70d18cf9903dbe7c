"""Names and numbers, for people to read."""

from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal

from kpreduce.exact.numbers import Number, rational


def shown(name: str) -> str:
    """A name on one line, with control characters escaped."""
    return name if name.isprintable() else repr(name)[1:-1]


def brief_number(value: Number, *, width: int, digits: int) -> str:
    """The exact number if it fits in ``width`` characters, and otherwise ``≈`` and its leading digits."""
    exact = rational(value)
    short = exact.height_bits() <= 4 * width and len(str(exact)) <= width
    if short and 1000 % exact.q:
        return str(exact)
    # Decimal is slow on long integers, and their low bits do not show.
    spare = max(0, min(exact.p.bit_length(), exact.q.bit_length()) - 200)
    context = Context(prec=width + 3 if short else digits, Emax=MAX_EMAX, Emin=MIN_EMIN)
    rounded = context.divide(Decimal(int(exact.p >> spare)), Decimal(int(exact.q >> spare)))
    is_exact = abs(rounded.adjusted()) < 100 and rational(rounded) == exact
    return f"{'' if is_exact else '≈'}{rounded:g}"
