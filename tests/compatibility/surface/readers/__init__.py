"""Each reader gives a build's entries for one list."""
