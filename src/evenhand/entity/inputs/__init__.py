"""An entity audit's task, names and sentences, read and checked."""

from evenhand.entity.inputs.loading import Inputs, load, read, save

__all__ = ["Inputs", "load", "read", "save"]
