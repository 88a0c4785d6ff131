"""The tests that compare a pathway's genes with all others: `competitive`, `magma` and gene properties.

`universe.py` holds what depends on LD alone, so that many traits can share it.
"""
