"""Sutura and its alternatives, each written as its user would, for `peers.py` to race."""
