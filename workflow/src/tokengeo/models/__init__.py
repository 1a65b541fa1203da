"""The only code that knows torch, transformers or vLLM."""
