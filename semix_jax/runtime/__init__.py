"""What any process needs: paths, safe writes, Ctrl-C, caches, progress, seeds, devices, hosts."""
