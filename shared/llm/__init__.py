"""Talking to a language model in the OpenAI chat format, on OpenRouter or any compatible server."""
