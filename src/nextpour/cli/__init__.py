"""The command line: parse, call, show. Commands import the library only when they run."""
