def row(what, figure, *comparisons):
    print(f"  {what:<40}{figure:>22}   {'; '.join(comparisons)}", flush=True)


def at_least(ratio, target, of):
    return f"{ratio:,.1f}x {of} ({'meets' if ratio >= target else 'MISSES'} {target}x)"


def at_most(value, target, unit):
    return f"{value:.1f}{unit} ({'within' if value <= target else 'OVER'} {target})"
