"""What encoders are built from: attention, blocks, dropout and matrix products."""
