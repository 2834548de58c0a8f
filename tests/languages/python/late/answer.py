"""A module of a namespace package, which only a function imports."""

ANSWER = 42
