"""Gymnasium environments. Importing this package registers them, as ``module:id`` names require."""

from importlib.util import find_spec

from kpreduce.interop.environments.registration import register_environments

__all__ = ["register_environments"]

if find_spec("gymnasium"):
    register_environments()
