"""The ids under which Gymnasium finds the environments."""

from kpreduce.errors import require_extra

_CLASSES = {
    "kpreduce/HardEpisodic-v0": "hard:HardEpisodic",
    "kpreduce/MDP-v0": "continuing:Continuing",
}


def register_environments() -> None:
    """Register ``kpreduce/HardEpisodic-v0`` and ``kpreduce/MDP-v0``. A second call changes nothing."""
    require_extra("gymnasium", "gym")
    import gymnasium

    for name, stem in _CLASSES.items():
        if name not in gymnasium.registry:
            entry = f"{__package__}.{stem}"
            gymnasium.register(name, entry_point=f"{entry}Env", vector_entry_point=f"{entry}VectorEnv")
