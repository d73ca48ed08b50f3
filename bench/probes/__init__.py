"""The tables of `limits.py`: a module for each section of docs/limits.md, and one for growth."""
