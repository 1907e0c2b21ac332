"""Simulated audits with known truths, judged by the real code."""
