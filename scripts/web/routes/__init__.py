"""The routes under /api. They serve our own page, and are not a public interface."""
