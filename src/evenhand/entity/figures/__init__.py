"""Every figure of the entity audit."""

from evenhand.entity.figures.gallery import draw

__all__ = ["draw"]
