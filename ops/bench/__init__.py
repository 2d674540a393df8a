"""Benchmarks. Each figure is a ratio to a peer that was measured in the same run.

To add some, write a module here whose name ends in `_rows`, with `ROWS`: a dict from a short name to a
function that takes a scratch folder and yields `table.Row`s.
"""
