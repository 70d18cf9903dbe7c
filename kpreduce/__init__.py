"""Exact, certified regret lower bounds for Markov decision processes, and the knapsacks inside them.

The public names are listed in ``__init__.pyi``. Each is imported on first use, so start-up stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
