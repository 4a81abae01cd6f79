"""The encoders of Guo et al. (2019), which read whole words."""
