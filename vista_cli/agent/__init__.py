"""The loop, its conversation and its prompts."""
