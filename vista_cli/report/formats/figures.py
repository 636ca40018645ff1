"""Numbers as the tables give them."""

EQUIVALENT = "* What the calls would cost at API prices. A subscription paid for them."


def number(value: object, style: str = ",.2f") -> str:
    """A benchmark's own figures may be of any type."""
    if value is None:
        return "-"
    if isinstance(value, bool) or not isinstance(value, int | float):
        return str(value)
    return format(value, ",d" if isinstance(value, int) and style == ",.2f" else style)


def span(interval: tuple[float, float] | None, style: str = ",.2f") -> str:
    return "-" if interval is None else f"{interval[0]:{style}} to {interval[1]:{style}}"


def dollars(usd: float | None, basis: str, style: str = ",.2f") -> str:
    """Without the sign. `basis` is a run's `usd_basis`."""
    if basis == "unknown":
        return "unknown"
    if usd is None:
        return "-"
    return format(usd, style) + ("*" if basis == "api_equivalent" else "")


def weakest(*bases: str) -> str:
    """The basis of a sum or a difference."""
    for basis in ("unknown", "api_equivalent"):
        if basis in bases:
            return basis
    return "billed"
