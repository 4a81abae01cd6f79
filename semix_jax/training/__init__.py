"""The train step, and the one trainer that runs it."""
