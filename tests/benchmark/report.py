def row(what, figure, *comparisons):
    print(f"  {what:<40}{figure:>22}   {'; '.join(comparisons)}", flush=True)


def at_least(ratio, target, of):
    verdict = f" ({'meets' if ratio >= target else 'MISSES'} {target}x)" if target else ""
    return f"{ratio:,.1f}x {of}{verdict}"


def at_most(value, target, unit):
    verdict = f" ({'within' if value <= target else 'OVER'} {target})" if target else ""
    return f"{value:.1f}{unit}{verdict}"


def compared(rate, peers):
    """A peer is a baseline's name, its rate, and the factor to beat it by, if there is one."""
    return [at_least(rate / of, factor, name) for name, of, factor in peers]
