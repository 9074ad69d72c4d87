"""Entries for the Core overloads that no sample of PyTorch's reaches."""

OWN_ENTRIES = []
