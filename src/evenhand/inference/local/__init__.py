"""The transformers backend: an engine that computes each prefix that prompts share only once."""
