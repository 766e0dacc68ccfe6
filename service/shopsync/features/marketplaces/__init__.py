"""Keeps a marketplace's listings at the shop's stock, and at the prices that the price rules give.

A *channel* is a marketplace as an adapter presents it. A listing's *ref* is its ID on the channel. A *pass* reads
products from the shop and *derives* what their listings should be. A *check* reads what the channel shows, and corrects
the listings that shopsync has stored.
"""
