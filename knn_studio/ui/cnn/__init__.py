"""The CNN view: filters at work, training a network, and looking inside it."""
