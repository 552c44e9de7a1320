"""Trains the engines on scenes that it renders itself. Start with `python -m engines.training.train`."""
