"""One module for each command of `semix`, imported only when it runs."""
