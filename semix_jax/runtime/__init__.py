"""What any process needs: paths, safe writes, caches, progress, seeds, devices and hosts."""
