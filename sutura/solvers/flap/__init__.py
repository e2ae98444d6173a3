"""Closing a wound with a local skin flap."""
