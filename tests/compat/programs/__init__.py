"""Small programs whose cassettes are frozen. They use only public names.

A program is a function named `run_*` that takes a `World` and returns all that it saw. Frozen cassettes answer
what these programs ask, so add a new program instead of changing one.
"""
