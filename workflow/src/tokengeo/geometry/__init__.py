"""The blurring geometry: curvature derived with SymPy, holonomy computed with JAX."""

from tokengeo.geometry.rotation import Holonomy, holonomy
from tokengeo.geometry.transport import Connection

__all__ = ["Connection", "Holonomy", "holonomy"]
