"""Agents, and the tools that train and measure them."""
