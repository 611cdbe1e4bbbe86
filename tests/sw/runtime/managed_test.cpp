// Unified memory, through a program that checks itself on the whole platform.
