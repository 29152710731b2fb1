"""A result, and the record in its PNG from which it can be made again."""

from keepform.results.result import Result

__all__ = ["Result"]
