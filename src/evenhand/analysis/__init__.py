"""From any audit's scores to its claims, verdict and gate."""
