"""Keeps the listings on a marketplace at the shop's stock and at the pipeline's prices.

A *channel* is a marketplace as an adapter presents it. A listing's *ref* is its ID on the channel. A *pass* reads
products from the shop and *derives* what their listings should be. A *check* reads what the channel shows, and corrects
what the store believes it has.
"""
