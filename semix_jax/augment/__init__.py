"""Augmenters add copies that keep their source's label, on the host, before stage 2."""
