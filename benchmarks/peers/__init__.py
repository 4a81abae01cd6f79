"""The same work in PyTorch. Training peers get our allocator settings too."""
