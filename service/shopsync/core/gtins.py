"""Checks GTINs, the numbers of barcodes."""


def has_right_check_digit(code: str) -> bool:
    return (sum(map(int, code[-1::-2])) + 3 * sum(map(int, code[-2::-2]))) % 10 == 0
