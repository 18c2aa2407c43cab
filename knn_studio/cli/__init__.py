"""Arguments in, tables or JSON out."""

# Each is a module of this package, and a function or a group of commands of that name in it.
COMMANDS = (
    *("info", "query", "index", "evaluate", "audit"),
    *("segment", "train", "predict", "download", "cache"),
)
