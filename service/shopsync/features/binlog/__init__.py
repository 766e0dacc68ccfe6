"""Follows the binary log of the shop's database, so that writes which fire no webhook are noticed at once."""
